/* `script`: each sample as text, in perf's layout. */
#pragma once

#include "session/session.h"
#include "views/script/field_choice.h"

#include <stdio.h>

struct script_layout {
	struct field_choice fields;
	bool nanoseconds;
	bool hide_stacks;
	bool full_source_path;
	bool shares_output; /* with a filter that may print, so nothing is held back */
};

/* Reads the session to its end, or until `out` fails. */
bool script_text_print(FILE *out, struct session *session, const struct script_layout *layout,
		       struct error *error);
