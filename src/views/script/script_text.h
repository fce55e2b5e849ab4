/* `script`: each sample as text, in perf's layout. */
#pragma once

#include "session/session.h"
#include "views/script/field_choice.h"

#include <stdio.h>

struct script_layout {
	struct field_choice fields;
	bool nanoseconds;
	bool hide_stacks;
	bool full_source_path, shows_kernel_path;
	bool is_compact;
	int binary_width; /* before an indented call */
	bool since_first, since_previous; /* what times count from */
	struct interner last_functions, graph_functions;
	uint64_t most_blocks;
	struct shown_records {
		bool tasks, mappings, switches, namespaces, cgroups, losses, rounds, bpf,
			text_pokes;
	} records;
	const char *split_from; /* each event goes to a file named after this one; or NULL */
	bool shares_output; /* with a filter that may print, so nothing is held back */
};

/* Reads the session to its end, or until `out` fails. */
bool script_text_print(FILE *out, struct session *session, const struct script_layout *layout,
		       struct error *error);
