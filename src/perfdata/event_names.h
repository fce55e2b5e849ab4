/* The names of the kernel's generic events. */
#pragma once

#include "base/arena.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct generic_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
};

/* Ends with an entry that has no name. */
extern const struct generic_event generic_events[];

/* A name for an event that was stored without one. */
const char *event_name_from_attr(struct arena *arena, const struct perf_event_attr *attr);
