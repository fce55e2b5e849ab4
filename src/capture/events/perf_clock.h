/* The clock of an event's records. */
#pragma once

#include <linux/perf_event.h>
#include <time.h>

/* The kernel's default, which user space cannot read. Only it can be tied to a trace's time stamps.
 */
#define CLOCK_OF_PERF ((clockid_t)-1)

static inline void attr_set_clock(struct perf_event_attr *attr, clockid_t clock)
{
	attr->use_clockid = clock != CLOCK_OF_PERF;
	attr->clockid = attr->use_clockid ? clock : 0;
}
