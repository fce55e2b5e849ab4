/* Every event that has a name on this machine, to list them and to correct a spelling. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

enum event_category {
	CATEGORY_HARDWARE,
	CATEGORY_SOFTWARE,
	CATEGORY_TOOL,
	CATEGORY_CACHE,
	CATEGORY_PMU,
	CATEGORY_VENDOR,
	CATEGORY_TRACEPOINT,
	CATEGORY_COUNT,
};

struct known_event {
	const char *name;
	const char *alias; /* another name for it, or NULL */
	const char *pmu; /* for a PMU's or a vendor's event */
	const char *description; /* a vendor's */
	const char *terms; /* what a PMU's stands for */
	uint32_t type; /* these two are set for hardware, software and cache events */
	uint64_t config;
};

struct known_list {
	struct known_event *items;
	size_t count, capacity;
};

/* Appends a category's events, whether or not the hardware can count them. Only tracepoints can
 * fail. */
bool known_events_add(struct arena *arena, enum event_category category, struct known_list *events,
		      struct error *error);

/* Says that there is no such event, and what may have been meant. Returns false. */
bool known_events_refuse(const char *name, struct error *error);
