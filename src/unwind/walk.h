/* The state of one unwinding. For this folder only. */
#pragma once

#include "unwind/unwind.h"

enum { CACHE_BITS = 14, TRAIL_COUNT = 16, TRAIL_LENGTH = 256 };

/* Where the last walk on some stack found its return addresses. */
struct trail {
	size_t count;
	uint64_t slots[TRAIL_LENGTH];
};

struct rule_cache {
	struct cached_rule {
		uint64_t address, version;
		const struct unwind_rule *rule;
	} slots[1 << CACHE_BITS];
	struct trail trails[TRAIL_COUNT];
};

struct walk {
	struct rule_cache *cache;
	const struct arch *arch;
	const struct address_space *space;
	const struct stack_copy *stack;
	struct trail *trail;
	uint64_t address_mask;
	struct registers registers;
	bool interrupted; /* the pc is not a return address */
	bool keeps_all_registers; /* else only the pc, sp and fp outlive a simple frame */
	bool missed_a_register;
};

/* From a step, when the walk goes on. */
#define GO_ON STOP_UNKNOWN

static inline struct cached_rule *rule_cache_slot(struct rule_cache *cache, uint64_t address)
{
	return &cache->slots[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
}

static inline const struct unwind_rule *
rule_cache_find(struct rule_cache *cache, const struct address_space *space, uint64_t address)
{
	struct cached_rule *slot = rule_cache_slot(cache, address);

	if (slot->address != address || slot->version != space->version)
		*slot = (struct cached_rule){ address, space->version,
					      space->find_rule(space->context, address) };
	return slot->rule;
}

static inline const struct unwind_rule *walk_rule_at(const struct walk *walk, uint64_t address)
{
	return rule_cache_find(walk->cache, walk->space, address);
}

static inline bool walk_read(const struct walk *walk, uint64_t address, uint64_t *value)
{
	return stack_copy_read(walk->stack, address, walk->arch->word_size, value);
}

static inline void walk_enter_caller(struct walk *walk, uint64_t pc, uint64_t sp)
{
	walk->registers.known &= UINT64_C(1) << walk->arch->fp;
	walk->registers.pc = pc;
	register_set(&walk->registers, walk->arch->sp, sp);
	walk->interrupted = false;
}

/* Whether a function could return to `value`, as far as can be told. */
bool walk_could_be_return_address(const struct walk *walk, uint64_t value);

/* Steps out of code that has no unwind information, if the way out can be checked. */
enum stop_reason walk_bridge_gap(struct walk *walk, const struct unwind_rule *rule);
