/* `trace -s`: each thread's system calls, in perf's layout. */
#pragma once

#include "analysis/syscall/syscall_totals.h"

/* The totals have been sorted. */
void syscall_summary_add(struct buffer *out, const struct syscall_totals *totals,
			 bool shows_errors);
