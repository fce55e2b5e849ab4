/* The flags of `record`. */
#pragma once

#include "capture/sampling.h"
#include "commands/options.h"

struct record_settings {
	struct sampling sampling;
	const char *output; /* NULL for a feed */
	const char *buildid_dir;
	struct id_list call_cpus; /* see call_cpus.h */
	uint32_t compression_level;
	bool any_branch;
	bool counts_threads;
	bool off_cpu;
	bool no_buildid_cache, quiet, verbose;
};

extern const struct option_spec record_options[];

option_setter option_set_ring_size; /* a size_t */
option_setter option_set_frequency; /* a uint64_t */
option_setter option_set_best_stacks, option_set_call_graph; /* a struct stack_choice */
