/* What a recorder is asked for, besides its events and its target. */
#pragma once

#include "capture/sampling/sampling.h"

struct record_settings {
	struct sampling sampling;
	const char *buildid_dir;
	struct id_list syscall_cpus; /* see syscall_cpus.h */
	uint32_t compression_level;
	bool any_branch;
	bool counts_threads;
	bool off_cpu;
	bool no_buildid_cache, verbose;
};
