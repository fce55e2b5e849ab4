/* `script`: each sample as text, in perf's layout. */
#pragma once

#include "machine/session.h"
#include "views/script_fields.h"

#include <stdio.h>

struct script_layout {
	struct script_fields fields;
	bool nanoseconds;
	bool hide_stacks;
	bool full_source_path;
};

/* Reads the session to its end, or until `out` fails. */
bool script_text_print(FILE *out, struct session *session, const struct script_layout *layout,
		       struct error *error);
