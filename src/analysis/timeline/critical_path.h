/* The chain of work and wake-ups that set the length of a run. It is found from the end backwards:
 * along a thread while that ran, over to whoever ended its wait, and from its start to its parent.
 */
#pragma once

#include "analysis/timeline/timeline.h"

/* A time for which the path keeps to one thread. */
struct stint {
	uint32_t lane;
	uint64_t start, end;
};

struct critical_path {
	ARRAY(struct stint) stints; /* in order, and without gaps */
	uint64_t length;
	bool has_inferred_wakers; /* from exits, as the recording names none */
};

struct critical_path critical_path_of(const struct timeline *timeline);

/* What some stints were spent on. All zeroes is nothing. */
struct path_time {
	uint64_t running, queued, blocked;
	struct interner activities; /* as timeline_describe gives them */
	ARRAY(uint64_t) by_activity;
};

void path_time_add(struct path_time *time, const struct timeline *timeline, struct stint stint);

static inline uint64_t path_time_total(const struct path_time *time)
{
	return time->running + time->queued + time->blocked;
}

/* The one that took the longest, or "". */
const char *path_time_main_activity(const struct path_time *time);

void path_time_free(struct path_time *time);
