#pragma once

#include <stddef.h>

size_t usable_cpus(void);

/* Calls `work` once for each index below `count`, on as many threads as there are usable CPUs,
 * lower indexes first. Returns when all calls have. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);
