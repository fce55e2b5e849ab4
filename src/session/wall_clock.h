/* Time on and off the CPU, as one measure. */
#pragma once

#include "session/stage.h"

#define WALL_CLOCK_EVENT "wall-clock"

struct wall_clock {
	const struct event *on_cpu, *off_cpu;
	const struct event *run_queue; /* NULL unless plumb recorded it */
	uint64_t on_cpu_period; /* the time that a sample stands for; 0 if its period is that */
};

/* Fails if the recording has no time off the CPU. */
bool wall_clock_choose(struct wall_clock *wall, const struct recording *recording,
		       const struct notices *notices, struct error *error);

/* It keeps the samples of those events, with their periods in nanoseconds. */
/* Whether its periods are part of the time on the wall, as they are. */
bool wall_clock_would_count(const struct recording *recording, const struct event *event);

struct stage wall_clock_stage(struct wall_clock *wall);
