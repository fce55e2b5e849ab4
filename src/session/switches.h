/* Two stages that follow what is on: the events between --switch-on and --switch-off, and the
 * threads that have a CPU. */
#pragma once

#include "session/stage.h"

/* Set `on`, `off` and `are_shown`, and leave the rest as zeroes. */
struct event_switches {
	const char *on, *off; /* names of events, or NULL */
	bool are_shown;

	const struct event *on_event, *off_event;
	bool is_on;
};

/* Fails if the recording lacks one of the events. */
bool event_switches_find(struct event_switches *switches, const struct recording *recording,
			 struct error *error);
struct stage event_switches_stage(struct event_switches *switches);

/* All zeroes is one in which no thread runs. */
struct parallelism {
	struct map is_running; /* by tid */
	uint32_t running;
};

bool recording_has_switches(const struct recording *recording);

/* Gives each sample its parallelism. */
struct stage parallelism_stage(struct parallelism *parallelism);
