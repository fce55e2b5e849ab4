/* Adds short waits up by thread and stack, so that they take little room and keep their shares. */
#pragma once

#include "base/interner.h"
#include "record/store/sample_store.h"

/* A wait's sample, after that of its waker if it has one. */
struct wait_samples {
	const struct held_sample *held[2];
	struct sample_ending endings[2];
	size_t count;
};

/* All zeroes is empty. */
struct wait_sums {
	struct interner records; /* without their times and periods */
	ARRAY(struct wait_sum) sums;
	struct map pids;
	struct buffer key;
};

void wait_sums_add(struct wait_sums *sums, int32_t pid, const struct wait_samples *samples);

static inline bool wait_sums_are_about(const struct wait_sums *sums, int32_t pid)
{
	return map_get(&sums->pids, (uint32_t)pid, 0) != MAP_ABSENT;
}

/* Stores them all at that time, and empties it. */
void wait_sums_flush(struct wait_sums *sums, struct sample_store *store, uint64_t time);

void wait_sums_free(struct wait_sums *sums);
