/* `trace`: a line for each system call as it ends and for each other event, in perf's layout. */
#pragma once

#include "analysis/syscall/syscall_tracer.h"
#include "views/syscall/syscall_summary.h"

#include <stdio.h>

struct syscall_log_settings {
	bool only_failures;
	uint64_t shortest_ns; /* only calls that took longer; 0 for all */
	uint64_t min_stack, max_events; /* 0 for no limit */
	bool absolute_times;
	bool hides_comms, shows_cpus;
	bool follows_formats; /* of tracepoints, and does not show their fields as arguments */
	bool shows_faults; /* in a form of their own */
	bool only_summary, with_summary;
	struct syscall_summary_layout summary;
	/* Empty sets let all through, or hide none. */
	struct number_set pids, tids, cpus, hidden;
	ARRAY(char *) event_patterns; /* shell patterns for the other events */
	bool hides_other_events; /* than those that match one */
};

struct syscall_log;

/* `calls` is NULL to pair no calls. All that it is given must outlast it. */
struct syscall_log *syscall_log_new(FILE *out, struct session *session, struct syscall_table *calls,
				    struct gaps *gaps, const struct syscall_log_settings *settings);

/* Reads the session to its end, or until enough has been shown. */
bool syscall_log_run(struct syscall_log *log, struct error *error);

/* Writes what has gathered. Returns whether there is any point in going on. */
bool syscall_log_flush(struct syscall_log *log);

void syscall_log_free(struct syscall_log *log);
