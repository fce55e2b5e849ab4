#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t usable_cpus(void);

/* Calls `work` once for each index below `count`, on as many threads as there are usable CPUs,
 * lower indexes first. Returns when all calls have. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

/* As parallel_for, but `finish` follows each `work`, in the order of the indexes and one at a time.
 * At most `window` indexes are between the two at once. It stops when `finish` fails. */
struct ordered_work {
	size_t count, window;
	void (*work)(void *context, size_t index);
	bool (*finish)(void *context, size_t index);
	void *context;
};

void parallel_in_order(struct ordered_work work);
