/* The life of each thread in a recording of `record --off-cpu`: when it waited, and what ended
 * that. At all other times it ran. */
#pragma once

#include "session/session.h"

#define NO_LANE MAP_ABSENT

struct span {
	uint64_t start, end;
	struct wait_details wait; /* its cause is CAUSE_NONE while the thread runs */
	uint32_t place; /* a location, for a wait */
	uint32_t stack; /* among the timeline's, for a wait that is not short; else MAP_ABSENT */
};

struct tick {
	uint64_t time;
	uint32_t location;
};

struct lane {
	const struct thread *thread;
	const char *command; /* of its process, or NULL */
	uint64_t start, end;
	uint64_t last_ran;
	bool has_exited;
	uint32_t earlier; /* the lane that had its thread's id before, or NO_LANE */
	ARRAY(struct span) waits; /* in order, and apart */
	ARRAY(struct tick) ticks;
};

/* All zeroes is an empty one. */
struct timeline {
	struct session *session;
	ARRAY(struct lane) lanes;
	uint64_t start, end;
	uint64_t
		summed; /* the time of waits that have none of their own, and so pass for running */
	bool knows_wakers;
	struct interner stacks;
	struct map latest_by_tid;
};

/* Makes it take in what the session, which finds places, goes on to read. Fails if the recording
 * does not have each wait. */
bool timeline_attach(struct timeline *timeline, struct session *session, struct error *error);

/* Call it after the last sample. */
void timeline_finish(struct timeline *timeline);

/* Of the thread that had that id then, or NO_LANE. */
uint32_t timeline_lane_at(const struct timeline *timeline, int32_t tid, uint64_t time);

/* Gives all of a lane's time, in order. Start with all zeroes. */
struct lane_cursor {
	size_t next_wait;
	struct span span;
};

bool lane_next_span(const struct lane *lane, struct lane_cursor *cursor);

/* As "lock in lookup". The session has been symbolized. */
const char *timeline_describe(const struct timeline *timeline, enum wait_cause cause,
			      uint32_t location, struct arena *arena);

void timeline_free(struct timeline *timeline);
