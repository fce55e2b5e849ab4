/* The sampled allocations of this process that have yet to be freed. */
#pragma once

#include "hook/sampler.h"

enum { BUCKET_BITS = 15 };

/* For each bucket, a bit for each of its slots that is in use. */
extern atomic_ushort blocks_in_bucket[1 << BUCKET_BITS];

static inline size_t blocks_bucket_of(const void *memory)
{
	return (size_t)((uintptr_t)memory * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS));
}

/* From malloc. These take no lock. */
void blocks_add(const void *memory, uint32_t block);
uint32_t blocks_remove_slowly(const void *memory);

/* Returns its number, or HEAP_NO_BLOCK. */
static inline uint32_t blocks_remove(const void *memory)
{
	return atomic_load_explicit(&blocks_in_bucket[blocks_bucket_of(memory)],
				    memory_order_relaxed)
		       ? blocks_remove_slowly(memory)
		       : HEAP_NO_BLOCK;
}

/* From mmap, which can be given back in parts. `scale` is what each of its bytes stands for. */
void blocks_add_mapping(const void *start, size_t size, uint32_t block, double scale);
/* Returns the scale of one that was there, or 0. */
double blocks_unmap(const void *start, size_t size);

void blocks_forget_all(void);
