/* What a recorder is asked for, besides its events and its target. */
#pragma once

#include "capture/sampling/sampling.h"
#include "record/store/deferral.h"

struct record_settings {
	struct sampling sampling;
	const char *buildid_dir;
	struct text_list trigger_events; /* each of whose samples asks for a new file */
	struct id_list syscall_cpus; /* see syscall_cpus.h */
	uint32_t compression_level;
	bool any_branch;
	bool counts_threads;
	bool uses_ptrace; /* in place of perf events */
	bool off_cpu;
	uint64_t shortest_kept_wait; /* in nanoseconds */
	bool with_command_lines;
	struct heap_choice {
		bool is_on;
		uint64_t interval; /* in bytes; 0 for one that changes */
	} heap;
	bool no_buildid_cache, no_buildids, all_buildids;
	struct deferral_rates deferral;
	bool no_samples, no_buffering, for_latency;
	bool with_data, no_data_mappings;
	struct synthesis_choice {
		bool no_names, no_mappings, no_cgroups;
	} synthesis; /* of what is there at the start */
	uint64_t priority; /* real-time; 0 for the usual one */
	bool verbose;
};
