#include "unwind/unwind.h"

#include "base/memory.h"
#include "unwind/row_step.h"
#include "unwind/walk.h"

enum { INNERMOST_BYTES = 2048, STACK_SPACING_BITS = 23 };

static enum stop_reason step_by_row(struct walk *walk, const struct frame_row *row)
{
	const struct arch *arch = walk->arch;
	struct frame_state frame = { arch, &walk->registers, walk->stack };
	struct registers caller;

	register_set(&walk->registers, arch->pc, walk->registers.pc);
	switch (row_step(row, &frame, &caller)) {
	case EVALUATED:
		break;
	case NEEDS_MEMORY:
		return STOP_COPY_ENDED;
	case NEEDS_REGISTER:
		walk->missed_a_register = true;
		return STOP_BAD_FRAME;
	case MALFORMED:
		return STOP_BAD_FRAME;
	}

	uint64_t sp = walk->registers.values[arch->sp], caller_sp = caller.values[arch->sp];
	/* Only code that was interrupted can be without a frame, and a handler can run on any
	 * stack. */
	bool moves_up = caller_sp > sp || (caller_sp == sp && walk->interrupted);

	if (!moves_up && !row->is_signal_frame)
		return STOP_BAD_FRAME;
	walk->registers = caller;
	walk->interrupted = row->is_signal_frame;
	/* The call has overwritten what the caller had there. */
	if (!walk->interrupted && arch_has_link_register(arch))
		walk->registers.known &= ~REGISTER_BIT(arch->link);
	return GO_ON;
}

static enum stop_reason step_by_inferred_row(struct walk *walk, const struct frame_row *row)
{
	enum stop_reason stop = step_by_row(walk, row);
	uint64_t caller = walk->registers.pc;

	if (stop == STOP_BAD_FRAME ||
	    (stop == GO_ON && caller && !walk_could_be_return_address(walk, caller)))
		return STOP_NO_UNWIND_INFO;
	return stop;
}

static enum stop_reason step(struct walk *walk, const struct unwind_rule *rule)
{
	switch (rule->kind) {
	case RULE_FROM_SP:
	case RULE_FROM_FP:
	case RULE_FROM_ROW:
		return step_by_row(walk, &rule->row);
	case RULE_INFERRED:
		return step_by_inferred_row(walk, &rule->row);
	case RULE_CLONE:
		if (!register_is_known(&walk->registers, walk->arch->result))
			return STOP_NO_UNWIND_INFO;
		return walk->registers.values[walk->arch->result] ? step_by_row(walk, &rule->row)
								  : STOP_ROOT;
	case RULE_NO_INFO:
	case RULE_GENERATED_CODE:
		return walk_bridge_gap(walk, rule);
	case RULE_ROOT:
		return STOP_ROOT;
	case RULE_BINARY_MISSING:
		return STOP_BINARY_MISSING;
	default:
		return STOP_BAD_FRAME;
	}
}

/* Adds a frame of any kind. */
static enum stop_reason walk_one_frame(struct walk *walk)
{
	uint64_t pc = walk->registers.pc &= walk->address_mask;
	uint64_t address = walk->interrupted ? pc : pc - 1;
	const struct unwind_rule *rule = walk_rule_at(walk, address);

	/* Not every trampoline's table starts a byte early, to allow for the subtraction. */
	if (!walk->interrupted && rule->planted && walk_rule_at(walk, pc)->row.is_signal_frame)
		rule = walk_rule_at(walk, pc);
	if (!walk->interrupted && (pc == 0 || rule->planted))
		return STOP_ROOT;
	if (!walk->interrupted && rule->kind == RULE_NOT_CODE)
		return STOP_BAD_FRAME;
	if (walk->count == walk->capacity)
		return STOP_DEPTH_LIMIT;
	/* A handler returns to the first instruction of a trampoline that never called it. */
	walk->addresses[walk->count++] =
		rule->kind == RULE_FROM_ROW && rule->row.is_signal_frame ? pc : address;
	return step(walk, rule);
}

static enum stop_reason walk_to_root(struct walk *walk, const struct registers *start)
{
	enum stop_reason stop = GO_ON;

	walk->registers = *start;
	walk->interrupted = true;
	walk->count = 0;
	while (stop == GO_ON) {
		if (!walk->keeps_all_registers)
			stop = walk_simple_frames(walk);
		if (stop == GO_ON)
			stop = walk_one_frame(walk);
	}
	return stop;
}

/* Copies would otherwise push the rules out of the CPU's cache. */
static inline void prefetch_for_one_use(const void *bytes)
{
	__builtin_prefetch(bytes, 0, 0);
}

/* A copy is seldom in the CPU's cache, and each frame's place follows from the one before, so a
 * walk would wait for memory at every frame. But most frames are where they were in the last walk
 * on the same stack, and those can all be fetched at once, and then their rules. Further pieces are
 * mostly pages that every walk reads. This changes no result. */
static void prefetch(struct walk *walk)
{
	const struct stack_copy *stack = walk->stack;
	struct trail *trail =
		&walk->cache->trails[(stack->start >> STACK_SPACING_BITS) % TRAIL_COUNT];

	for (size_t offset = 0; offset < size_min(stack->bytes.left, INNERMOST_BYTES);
	     offset += CACHE_LINE)
		prefetch_for_one_use(stack->bytes.at + offset);

	size_t count = 0;

	for (; count < trail->count && trail->slots[count] < stack->start + stack->bytes.left;
	     count++)
		prefetch_for_one_use(stack_copy_find(stack, trail->slots[count], 1));
	for (size_t i = 0; i < count; i++) {
		uint64_t return_address;

		if (walk_read(walk, trail->slots[i], &return_address))
			__builtin_prefetch(rule_cache_set(
				walk->cache, (return_address & walk->address_mask) - 1));
	}
	trail->count = 0;
	walk->trail = trail;
}

struct unwind_result unwind_stack(struct rule_cache *cache, const struct unwind_request *request,
				  uint64_t *addresses, size_t capacity)
{
	struct walk walk = {
		.cache = cache,
		.arch = request->arch,
		.space = request->space,
		.stack = request->stack,
		.address_mask = arch_address_mask(request->arch, request->space->end_of_code),
		.addresses = addresses,
		.capacity = capacity,
	};
	prefetch(&walk);

	enum stop_reason stop = walk_to_root(&walk, request->start);

	/* Some frame is based on a register other than sp and fp, as the lazy binder's is. */
	if (walk.missed_a_register) {
		walk.keeps_all_registers = true;
		stop = walk_to_root(&walk, request->start);
	}
	return (struct unwind_result){ walk.count, stop, walk.registers.pc };
}
