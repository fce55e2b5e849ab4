/* Remembers rules by address, so that most frames take one look at one line of the CPU's cache.
 * For this folder only. */
#pragma once

#include "base/prefetch.h"
#include "unwind/walk/unwind.h"

enum { CACHE_SET_BITS = 12, TRAIL_COUNT = 16, TRAIL_LENGTH = 512 };

enum frame_base { BASE_NOT_SIMPLE, BASE_SP, BASE_FP };

/* A rule's three numbers, if they say all and are small. */
struct simple_frame {
	int16_t cfa_offset, return_offset, fp_offset;
	uint16_t base;
};

struct cached_rule {
	uint64_t address, version;
	const struct unwind_rule *rule;
	struct simple_frame frame;
};

struct cache_set {
	_Alignas(CACHE_LINE) struct cached_rule newer;
	struct cached_rule older;
};

struct trail_step {
	uint64_t sp, address;
	struct simple_frame frame; /* of that address */
};

/* The simple frames of one walk, and after them a step whose sp is above all. */
struct trail {
	uint64_t version;
	size_t count;
	struct trail_step steps[TRAIL_LENGTH + 1];
};

struct rule_cache {
	struct cache_set sets[1 << CACHE_SET_BITS];
	struct trail *latest[TRAIL_COUNT]; /* by where the stack is; or NULL */
	struct trail *spare;
};

const struct cached_rule *rule_cache_fill(struct cache_set *set, const struct address_space *space,
					  uint64_t address);

static inline struct cache_set *rule_cache_set(struct rule_cache *cache, uint64_t address)
{
	return &cache->sets[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_SET_BITS)];
}

/* The entry lasts until the next call. */
static inline const struct cached_rule *
rule_cache_find(struct rule_cache *cache, const struct address_space *space, uint64_t address)
{
	struct cache_set *set = rule_cache_set(cache, address);
	bool is_newer = (set->newer.address == address) & (set->newer.version == space->version);
	const struct cached_rule *cached = is_newer ? &set->newer : &set->older;

	return cached->address == address && cached->version == space->version
		       ? cached
		       : rule_cache_fill(set, space, address);
}
