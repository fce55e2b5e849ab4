/* The events whose names mean the same on every machine. */
#pragma once

#include "capture/events/event_draft.h"

/* Fills in the type, config and name of a hardware, software, cache, raw or tool event. */
bool generic_event_find(struct arena *arena, const char *name, struct event_draft *draft);

/* Indexed by enum event_tool. */
extern const char *const tool_event_names[TOOL_SYSTEM_TIME + 1];

/* Steps `attr`, which starts as all zeroes, through the cache events that make sense. */
bool generic_event_next_cache(struct perf_event_attr *attr);
