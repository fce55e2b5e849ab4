/* The flags of `record`. */
#pragma once

#include "capture/sampling.h"
#include "commands/options.h"

struct record_settings {
	struct sampling sampling;
	const char *output;
	const char *buildid_dir;
	uint32_t compression_level;
	bool any_branch;
	bool counts_threads;
	bool no_buildid_cache, quiet, verbose;
};

extern const struct option_spec record_options[];
