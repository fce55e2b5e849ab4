/* Picks allocations by their bytes, and tells the recorder of them.
 *
 * A thread's bytes are laid end to end, and cut into strata. One byte of each is picked at random,
 * and stands for them all. So every byte is expected to count once, however the lengths of the
 * strata change, and a total is never off by more than one of them. Allocations of unlike sizes
 * or callers mostly have strata of their own, so that a busy one does not blur a leak. */
#pragma once

#include "base/heap_exchange.h"

#include <limits.h>
#include <stddef.h>

/* They take room from each thread's stack. */
enum { STRATA_A_THREAD = 128 };

struct stratum {
	uint32_t until_pick; /* counting the picked byte */
	uint32_t after_pick, length;
};

struct thread_state {
	struct stratum by_kind[STRATA_A_THREAD], of_mappings;
	const void *latest; /* that malloc has given */
	uint64_t random;
	bool is_busy; /* in here, so what it allocates is not the program's */
};

extern _Thread_local struct thread_state own_thread;
extern const atomic_size_t *sampler_interval;

/* Sizes are alike if their four highest bits are. */
static inline struct stratum *sampler_stratum_of(size_t size, const void *caller)
{
	unsigned dropped =
		(unsigned)(sizeof(long) * CHAR_BIT - 4) - (unsigned)__builtin_clzl(size | 8);

	return &own_thread.by_kind[(8 * dropped + (size >> dropped) +
				    ((uint32_t)(uintptr_t)caller * 0x9e3779b1 >> 16)) %
				   STRATA_A_THREAD];
}

/* The bytes that an allocation stands for, which is mostly 0. */
size_t sampler_weigh_slowly(struct stratum *stratum, size_t size);

static inline size_t sampler_weigh(struct stratum *stratum, size_t size)
{
	if (__builtin_expect(
		    size < stratum->until_pick &&
			    size < atomic_load_explicit(sampler_interval, memory_order_relaxed),
		    true)) {
		stratum->until_pick -= (uint32_t)size;
		return 0;
	}
	return sampler_weigh_slowly(stratum, size);
}

/* Returns the number of its block, or HEAP_NO_BLOCK. */
uint32_t sampler_report(size_t size, size_t weight);

/* That many of a block's bytes are gone, or all for SIZE_MAX. */
void sampler_release(uint32_t block, size_t size);
/* For one whose end could not be noticed, and that has been released. */
void sampler_count_untracked(void);

/* What a forked child must do besides, so that it frees none of its parent's blocks. */
void sampler_start(void (*forget_blocks)(void));
void sampler_count_own_malloc(void);
