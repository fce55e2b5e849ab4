/* Stores each sampled allocation, and again at its process's end if it has not been freed. */
#pragma once

#include "capture/heap/heap_feed.h"
#include "record/store/sample_store.h"

/* Fill in the first five, and leave the rest as zeroes. */
struct allocations {
	struct sample_store *samples;
	struct heap_feed *feed;
	const struct event *opened;
	const struct event *allocated, *live; /* as stored */

	ARRAY(struct allocation) held; /* some have been freed since the last sweep */
	size_t count_at_sweep;
	uint64_t bytes_at_sweep;
	struct map threads_by_pid; /* besides the first */
	struct held_sample latest;
	uint64_t latest_time;
};

/* Call it before anything of that time is stored. */
void allocations_catch_up(struct allocations *allocations, uint64_t time);

/* Takes all records that are not samples, before they are stored. */
void allocations_add_record(struct allocations *allocations, const struct record *record);

/* All records up to `now` have been stored. */
void allocations_end_batch(struct allocations *allocations, uint64_t now);

/* Stores those of the processes that are still running. */
void allocations_end(struct allocations *allocations, uint64_t time);

void allocations_free(struct allocations *allocations);
