/* The state of one unwinding. For this folder only. */
#pragma once

#include "unwind/rule_cache.h"

struct walk {
	struct rule_cache *cache;
	const struct arch *arch;
	const struct address_space *space;
	const struct stack_copy *stack;
	struct trail *trail;
	uint64_t address_mask;
	uint64_t *addresses;
	size_t count, capacity;
	struct registers registers;
	bool interrupted; /* the pc is not a return address */
	bool keeps_all_registers; /* else only the pc, sp and fp outlive a simple frame */
	bool missed_a_register;
};

/* From a step, when the walk goes on. */
#define GO_ON STOP_UNKNOWN

static inline const struct unwind_rule *walk_rule_at(const struct walk *walk, uint64_t address)
{
	return rule_cache_find(walk->cache, walk->space, address)->rule;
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

/* Adds frames for as long as they are simple, and there is room. */
enum stop_reason walk_simple_frames(struct walk *walk);

/* Whether a function could return to `value`, as far as can be told. */
bool walk_could_be_return_address(const struct walk *walk, uint64_t value);

/* Steps out of code that has no unwind information, if the way out can be checked. */
enum stop_reason walk_bridge_gap(struct walk *walk, const struct unwind_rule *rule);
