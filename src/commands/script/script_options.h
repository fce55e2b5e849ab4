/* The flags of `script`. */
#pragma once

#include "cli/options.h"
#include "views/script/script_text.h"

struct script_settings {
	struct script_layout layout;
	const char *plugin, *filter;
	struct text_list filter_arguments;
	const char *language; /* of a script to generate */
	const char *trace_letters; /* of --itrace, as a flag such as --call-trace implies them */
	uint64_t address_range;
	bool dumps, dumps_unsorted, splits, lists, all_cpus;
};

extern const struct option_spec script_options[];
