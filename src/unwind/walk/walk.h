/* The state of one unwinding. For this folder only. */
#pragma once

#include "unwind/walk/rule_cache.h"

/* All the registers that outlive a simple frame. */
struct place {
	uint64_t pc, sp, fp;
	bool knows_fp, interrupted;
};

struct walk {
	struct rule_cache *cache;
	const struct arch *arch;
	const struct address_space *space;
	const struct stack_copy *stack;
	const struct frame_guide *guide; /* may be NULL */
	struct trail *trail; /* that it leaves */
	const struct trail_step *recalled; /* how far it has come along the last one's */
	uint64_t address_mask;
	uint64_t *addresses, *stack_pointers; /* `stack_pointers` may be NULL */
	size_t count, capacity;
	struct registers registers;
	bool interrupted; /* the pc is not a return address */
	struct place callee; /* where the last step was from */
	/* What the last frame says its caller's sp is, if that is more than its fp shows. */
	uint64_t sender_sp;
	size_t sender_sp_is_for; /* that many frames */
	struct go_thread go; /* as it was when the frames that are still to come were running */
	bool knows_go, is_in_go_scheduler, is_in_go_callback;
	bool keeps_all_registers; /* else only the pc, sp and fp outlive a simple frame */
	bool missed_a_register, is_cut_by_guide;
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

static inline struct place walk_place(const struct walk *walk)
{
	const struct registers *registers = &walk->registers;

	return (struct place){ registers->pc, registers->values[walk->arch->sp],
			       registers->values[walk->arch->fp],
			       register_is_known(registers, walk->arch->fp), walk->interrupted };
}

static inline void walk_enter_caller(struct walk *walk, uint64_t pc, uint64_t sp)
{
	walk->registers.known &= UINT64_C(1) << walk->arch->fp;
	walk->registers.pc = pc;
	register_set(&walk->registers, walk->arch->sp, sp);
	walk->interrupted = false;
}

/* Adds frames for as long as they are simple, and there is room. */
void walk_simple_frames(struct walk *walk);

/* The complete step, by a row. These others too leave the walk as it was if they fail. */
enum stop_reason walk_step_by_row(struct walk *walk, const struct frame_row *row);

/* The same for a row that may be wrong, so that it has to lead to a return address. */
enum stop_reason walk_step_by_inferred_row(struct walk *walk, const struct frame_row *row);

/* Steps out of code that has no unwind information, if the way out can be checked. */
enum stop_reason walk_bridge_gap(struct walk *walk, const struct unwind_rule *rule);

/* A record can be anywhere in its frame, so it does not give the caller's sp. But the caller's own
 * record does, with the caller's table. `sp` starts as the lowest that it can be. */
bool walk_find_sp_past_record(const struct walk *walk, uint64_t saved_fp, uint64_t saved_link,
			      uint64_t *sp);

enum stop_reason walk_cross_go_switch(struct walk *walk, const struct unwind_rule *rule);

/* Whether a function could return to `value`, as far as can be told. */
bool walk_could_be_return_address(const struct walk *walk, uint64_t value);
