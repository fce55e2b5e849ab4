/* `c2c report`, in perf's sections. */
#pragma once

#include "analysis/memory/sharing.h"

#include <stdio.h>

struct sharing_layout {
	bool only_totals, hides_source, has_whole_names, lists_cpus;
	double least_stack_share; /* of its side's samples, in percent */
	uint64_t most_stacks;
};

void sharing_text_print(FILE *out, const struct sharing *sharing, struct session *session,
			const struct sharing_settings *settings,
			const struct sharing_layout *layout);
