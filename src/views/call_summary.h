/* `trace -s`: each thread's system calls, in perf's layout. */
#pragma once

#include "profile/call_totals.h"

/* The totals have been sorted. */
void call_summary_add(struct buffer *out, const struct call_totals *totals, bool shows_errors);
