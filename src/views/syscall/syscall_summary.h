/* `trace -s`: each thread's system calls, in perf's layout. */
#pragma once

#include "analysis/syscall/syscall_totals.h"

struct syscall_summary_layout {
	bool shows_errors;
	bool shows_run_time;
	bool merges_threads;
	uint64_t most_rows; /* of each table; 0 for no limit */
};

#define RUN_TIME_EVENT "sched:sched_stat_runtime"

/* The totals have been sorted. */
void syscall_summary_add(struct buffer *out, const struct syscall_totals *totals,
			 const struct syscall_summary_layout *layout);
