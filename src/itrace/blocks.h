/* The traced code, as runs of instructions that each end at the first branch. Each is read once. */
#pragma once

#include "itrace/sideband.h"

enum block_end {
	ENDS_OPEN, /* it is only as long as one can be */
	ENDS_WITH_PTWRITE,
	ENDS_CONDITIONAL,
	ENDS_DIRECT,
	ENDS_INDIRECT,
	ENDS_WITH_RETURN,
};

struct block {
	uint64_t address;
	uint32_t tag; /* of the space and the mode that it was read in */
	int32_t displacement; /* of a direct branch */
	uint64_t starts; /* a bit for each byte at which an instruction starts */
	uint16_t flags; /* enum branch_flag, of its last instruction */
	uint8_t size; /* 0 if the code is not known */
	uint8_t count, last_size;
	uint8_t end; /* enum block_end */
	bool switches_stacks;
};

/* What all decoders share. Set the first two, and leave the rest as zeroes. */
struct traced_code {
	const struct sideband *sideband;
	pthread_mutex_t lock; /* for the rest, and for the sideband's binaries */

	ARRAY(struct block) blocks;
	struct map by_place;
};

void traced_code_free(struct traced_code *code);

enum { RECENT_BLOCK_BITS = 15 };

/* One thread's way to it. */
struct block_cache {
	struct traced_code *code;
	struct block recent[1 << RECENT_BLOCK_BITS];
};

struct block_cache *block_cache_new(struct traced_code *code);

void block_cache_fill(struct block_cache *cache, struct block *slot, const struct space *space);

/* It lasts until the next call. */
static inline const struct block *block_at(struct block_cache *cache, const struct space *space,
					   uint64_t address, bool is_32_bit)
{
	struct block *slot =
		&cache->recent[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BLOCK_BITS)];
	const uint32_t tag = space->id << 1 | is_32_bit;

	if (slot->address != address || slot->tag != tag) {
		*slot = (struct block){ address, .tag = tag };
		block_cache_fill(cache, slot, space);
	}
	return slot;
}

/* How many of its instructions come before that address, or -1 unless one starts there. */
static inline int block_count_before(const struct block *block, uint64_t address)
{
	const uint64_t offset = address - block->address;

	return offset < block->size && offset < 64 && (block->starts >> offset & 1)
		       ? __builtin_popcountll(block->starts & ((UINT64_C(1) << offset) - 1))
		       : -1;
}

static inline uint64_t block_instruction(const struct block *block, unsigned index)
{
	uint64_t starts = block->starts;

	while (index--)
		starts &= starts - 1;
	return block->address + (uint64_t)__builtin_ctzll(starts);
}

/* Of the code at an address. */
struct traced_function {
	const struct binary *binary; /* or NULL */
	uint64_t start; /* its address, or 0 if that is not known */
	bool is_root, is_stub, is_cold_part;
};

struct traced_function traced_function_at(struct traced_code *code, const struct space *space,
					  uint64_t address);
