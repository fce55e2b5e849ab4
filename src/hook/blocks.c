#include "hook/blocks.h"

#include <sched.h>

enum { SLOTS_A_BUCKET = 16, MOST_MAPPINGS = 1 << 16 };

atomic_ushort blocks_in_bucket[1 << BUCKET_BITS];

/* Slots are filled in order, so the pages of the later ones are seldom touched. */
static struct slot {
	_Atomic(const void *) memory;
	uint32_t block;
} slots[SLOTS_A_BUCKET][1 << BUCKET_BITS];

static struct mapping {
	uintptr_t start, end;
	double scale;
	uint32_t block;
} mappings[MOST_MAPPINGS];

static atomic_size_t mapping_count;
static atomic_flag mappings_lock = ATOMIC_FLAG_INIT;

void blocks_add(const void *memory, uint32_t block)
{
	size_t bucket = blocks_bucket_of(memory);

	for (unsigned index = 0; index < SLOTS_A_BUCKET; index++) {
		unsigned short bit = (unsigned short)(1U << index);

		if (atomic_fetch_or(&blocks_in_bucket[bucket], bit) & bit)
			continue;
		slots[index][bucket].block = block;
		slots[index][bucket].memory = memory;
		return;
	}
	sampler_release(block, SIZE_MAX);
	sampler_count_untracked();
}

uint32_t blocks_remove_slowly(const void *memory)
{
	size_t bucket = blocks_bucket_of(memory);

	for (unsigned used = memory ? blocks_in_bucket[bucket] : 0; used; used &= used - 1) {
		struct slot *slot = &slots[__builtin_ctz(used)][bucket];

		if (slot->memory != memory)
			continue;

		uint32_t block = slot->block;

		slot->memory = NULL;
		blocks_in_bucket[bucket] &= (unsigned short)~(used & -used);
		return block;
	}
	return HEAP_NO_BLOCK;
}

/* The thread counts as busy, so that a signal's handler does not come for the lock again. */
static void lock_mappings(void)
{
	own_thread.is_busy = true;
	while (atomic_flag_test_and_set(&mappings_lock))
		sched_yield();
}

static void unlock_mappings(void)
{
	atomic_flag_clear(&mappings_lock);
	own_thread.is_busy = false;
}

static void append(struct mapping mapping)
{
	if (mapping_count < MOST_MAPPINGS) {
		mappings[mapping_count++] = mapping;
	} else {
		sampler_release(mapping.block, mapping.end - mapping.start);
		sampler_count_untracked();
	}
}

void blocks_add_mapping(const void *start, size_t size, uint32_t block, double scale)
{
	lock_mappings();
	append((struct mapping){ (uintptr_t)start, (uintptr_t)start + size, scale, block });
	unlock_mappings();
}

double blocks_unmap(const void *start, size_t size)
{
	uintptr_t from = (uintptr_t)start, to = from + size;
	double scale = 0;

	if (!mapping_count || own_thread.is_busy)
		return 0;
	lock_mappings();
	for (size_t i = mapping_count; i--;) {
		const struct mapping old = mappings[i];

		if (old.end <= from || to <= old.start)
			continue;
		scale = old.scale;
		mappings[i] = mappings[--mapping_count];
		if (old.start < from)
			append((struct mapping){ old.start, from, scale, old.block });
		if (to < old.end)
			append((struct mapping){ to, old.end, scale, old.block });
		sampler_release(old.block, (to < old.end ? to : old.end) -
						   (from > old.start ? from : old.start));
	}
	unlock_mappings();
	return scale;
}

void blocks_forget_all(void)
{
	for (size_t bucket = 0; bucket < 1 << BUCKET_BITS; bucket++)
		if (atomic_load_explicit(&blocks_in_bucket[bucket], memory_order_relaxed)) {
			for (unsigned used = blocks_in_bucket[bucket]; used; used &= used - 1)
				slots[__builtin_ctz(used)][bucket].memory = NULL;
			blocks_in_bucket[bucket] = 0;
		}
	mapping_count = 0;
	atomic_flag_clear(&mappings_lock);
}
