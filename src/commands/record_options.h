/* The flags of `record`. */
#pragma once

#include "capture/sampling.h"
#include "commands/options.h"

struct record_settings {
	struct text_list events;
	struct sampling sampling;
	const char *output;
	const char *buildid_dir;
	uint64_t max_stack; /* 0 for no limit */
	uint32_t compression_level;
	bool any_branch;
	bool no_unwind, no_buildid_cache, quiet, verbose;
};

extern const struct option_spec record_options[];
