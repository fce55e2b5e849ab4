/* The events with which this machine's CPU samples loads and stores. */
#pragma once

#include "base/arena.h"
#include "base/text_list.h"

#include <stdint.h>

enum memory_event {
	MEMORY_LOADS = 1,
	MEMORY_STORES = 2,
	MEMORY_BOTH = MEMORY_LOADS | MEMORY_STORES
};

/* Appends their names, as -e takes them. Loads that are quicker than `least_cycles` are left out; 0
 * is for the usual limit. */
void memory_events_find(struct arena *arena, enum memory_event wanted, uint64_t least_cycles,
			struct text_list *names);
