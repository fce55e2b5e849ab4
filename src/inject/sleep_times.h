/* `inject --sched-stat`. A switch has the stack where a thread went to sleep, and a sched_stat
 * event says later how long that took. The switch is held back, and stored with that as its period.
 */
#pragma once

#include "perfdata/sample.h"

/* All zeroes holds none. */
struct sleep_times {
	struct map by_tid;
	ARRAY(struct buffer) switches; /* each thread's latest sample, as it is to be stored */
	const struct event *switch_event;
};

/* Takes a sample that has just been added to `out` at `start`, and replaces it if it is one of the
 * scheduler's. Fails if a switch is too long to be given a period. */
bool sleep_times_merge(struct sleep_times *times, const struct recording *recording,
		       const struct sample *sample, struct buffer *out, size_t start);

void sleep_times_free(struct sleep_times *times);
