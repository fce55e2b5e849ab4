#include "unwind/walk/unwind.h"

#include "base/memory.h"
#include "unwind/walk/walk.h"

enum { INNERMOST_BYTES = 2048, STACK_SPACING_BITS = 23 };

static enum stop_reason step(struct walk *walk, const struct unwind_rule *rule)
{
	switch (rule->kind) {
	case RULE_FROM_SP:
	case RULE_FROM_FP:
	case RULE_FROM_ROW:
		return walk_step_by_row(walk, &rule->row);
	case RULE_INFERRED:
		return walk_step_by_inferred_row(walk, &rule->row);
	case RULE_CLONE:
		if (!register_is_known(&walk->registers, walk->arch->result))
			return STOP_NO_UNWIND_INFO;
		return walk->registers.values[walk->arch->result]
			       ? walk_step_by_row(walk, &rule->row)
			       : STOP_ROOT;
	case RULE_GO_SWITCH:
		return walk_cross_go_switch(walk, rule);
	case RULE_NO_INFO:
	case RULE_GENERATED_CODE:
		return walk_bridge_gap(walk, rule);
	case RULE_BINARY_MISSING:
		return walk_bridge_gap(walk, rule) == GO_ON ? GO_ON : STOP_BINARY_MISSING;
	case RULE_ROOT:
		return STOP_ROOT;
	case RULE_HALF_SWITCHED:
		return STOP_SWITCHING;
	default:
		return STOP_BAD_FRAME;
	}
}

static bool lacks_table(const struct unwind_rule *rule)
{
	return rule->kind == RULE_INFERRED || rule->kind == RULE_NO_INFO ||
	       rule->kind == RULE_GENERATED_CODE;
}

static enum stop_reason step_with_guide(struct walk *walk, const struct unwind_rule *rule)
{
	struct guided_frame frame = { walk->count - 1,
				      &walk->registers,
				      walk->interrupted,
				      .address_mask = walk->address_mask,
				      .addresses = walk->addresses,
				      .stack_pointers = walk->stack_pointers,
				      .capacity = walk->capacity };
	enum guidance guidance = walk->guide->leave(walk->guide->context, &frame);
	uint64_t sp = walk->registers.values[walk->arch->sp];

	if (guidance == GUIDE_PASSES)
		return step(walk, rule);

	walk->count = frame.index + 1;
	walk->is_cut_by_guide = true;
	if (guidance == GUIDE_MEETS_SWITCH)
		return STOP_SWITCHING;

	struct caller *caller = &frame.caller;
	const struct unwind_rule *of_caller =
		walk_rule_at(walk, (caller->pc & walk->address_mask) - 1);

	if (guidance == GUIDE_CUTS || (caller->sp <= sp && !walk->interrupted) ||
	    of_caller->kind == RULE_NOT_CODE ||
	    (caller->is_past_record && arch_has_link_register(walk->arch) &&
	     !lacks_table(of_caller) &&
	     !walk_find_sp_past_record(walk, caller->fp, caller->pc, &caller->sp)))
		return STOP_NO_UNWIND_INFO;
	walk->is_cut_by_guide = false;
	register_set(&walk->registers, walk->arch->fp, caller->fp);
	walk_enter_caller(walk, caller->pc, caller->sp);
	return GO_ON;
}

static void go_back_to_callee(struct walk *walk)
{
	const struct place *callee = &walk->callee;

	walk->registers.known = 0;
	if (callee->knows_fp)
		register_set(&walk->registers, walk->arch->fp, callee->fp);
	walk_enter_caller(walk, callee->pc, callee->sp);
	walk->interrupted = callee->interrupted;
}

/* The last step has led to no caller. That is how a fiber starts, but also what a wrong table
 * gives, as assembly often has for some of its instructions. So the code has its say. */
static enum stop_reason check_end(struct walk *walk, enum stop_reason by_table)
{
	const struct address_space *space = walk->space;
	const uint64_t end = walk->registers.pc;

	if (arch_has_link_register(walk->arch))
		return by_table;

	const struct unwind_rule *inferred =
		space->infer_rule(space->context, walk->callee.pc, !walk->callee.interrupted);
	/* At calls, exceptions have tested the tables. */
	enum stop_reason in_doubt = walk->callee.interrupted ? STOP_BAD_FRAME : by_table;

	go_back_to_callee(walk);

	bool has_stepped = inferred && walk_step_by_row(walk, &inferred->row) == GO_ON;
	uint64_t found = walk->registers.pc;

	if (has_stepped && found != end && walk_could_be_return_address(walk, found) &&
	    !walk_rule_at(walk, found - 1)->planted)
		return GO_ON;
	walk->registers.pc = end;
	return has_stepped && found == end ? by_table : in_doubt;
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
		return check_end(walk, STOP_ROOT);
	if (!walk->interrupted && rule->kind == RULE_NOT_CODE)
		return check_end(walk, STOP_BAD_FRAME);
	if (walk->count == walk->capacity)
		return STOP_DEPTH_LIMIT;
	if (walk->stack_pointers)
		walk->stack_pointers[walk->count] = walk->registers.values[walk->arch->sp];
	/* A handler returns to the first instruction of a trampoline that never called it. */
	walk->addresses[walk->count++] =
		rule->kind == RULE_FROM_ROW && rule->row.is_signal_frame ? pc : address;
	walk->callee = walk_place(walk);
	walk->is_in_go_scheduler |= rule->go_role == GO_SCHEDULE;
	return walk->guide && lacks_table(rule) ? step_with_guide(walk, rule) : step(walk, rule);
}

static enum stop_reason walk_to_root(struct walk *walk, const struct unwind_request *request)
{
	const struct address_space *space = walk->space;
	enum stop_reason stop = GO_ON;

	walk->registers = *request->start;
	walk->interrupted = true;
	walk->count = walk->sender_sp_is_for = 0;
	walk->knows_go = request->go;
	walk->go = request->go ? *request->go : (struct go_thread){ 0 };
	walk->is_in_go_scheduler = walk->is_in_go_callback = false;
	while (stop == GO_ON) {
		if (!walk->keeps_all_registers)
			walk_simple_frames(walk);
		stop = walk_one_frame(walk);
	}
	/* Some libraries leave any value in place of the first return address. */
	if ((stop == STOP_BAD_FRAME || stop == STOP_NO_UNWIND_INFO) && !walk->is_cut_by_guide &&
	    space->starts_fiber(space->context, walk->addresses[walk->count - 1]))
		return STOP_ROOT;
	return stop;
}

/* A copy is seldom in the CPU's cache. But most frames are where they were in the last walk on the
 * same stack, and those can all be fetched at once. Further pieces are mostly pages that every walk
 * reads. */
static void prefetch_frames(const struct stack_copy *stack, const struct trail *last)
{
	prefetch_bytes(stack->bytes.at, size_min(stack->bytes.left, INNERMOST_BYTES));
	for (const struct trail_step *step = last->steps; step + 1 < last->steps + last->count;
	     step++) {
		const uint64_t offset =
			step[1].sp + (uint64_t)step->frame.return_offset - stack->start;

		if (offset < stack->bytes.left)
			prefetch(stack->bytes.at + offset);
	}
}

/* That step's frame is not simple, so it does no harm if its address is met. */
static void end_trail(struct trail *trail)
{
	trail->steps[trail->count] = (struct trail_step){ .sp = UINT64_MAX };
}

static struct trail *new_trail(void)
{
	struct trail *trail = reallocate(NULL, 1, sizeof *trail);

	trail->version = trail->count = 0;
	end_trail(trail);
	return trail;
}

/* The last trail on this stack becomes the spare one, which lasts until the next walk. */
static void start_trail(struct walk *walk)
{
	struct rule_cache *cache = walk->cache;
	struct trail **latest =
		&cache->latest[(walk->stack->start >> STACK_SPACING_BITS) % TRAIL_COUNT];
	struct trail *last = *latest ? *latest : new_trail();

	walk->trail = *latest = cache->spare ? cache->spare : new_trail();
	walk->trail->version = walk->space->version;
	walk->trail->count = 0;
	walk->recalled = last->steps + (last->version == walk->space->version ? 0 : last->count);
	cache->spare = last;
	prefetch_frames(walk->stack, last);
}

struct unwind_result unwind_stack(struct rule_cache *cache, const struct unwind_request *request,
				  uint64_t *addresses, size_t capacity)
{
	struct walk walk = {
		.cache = cache,
		.arch = request->arch,
		.space = request->space,
		.stack = request->stack,
		.guide = request->guide,
		.address_mask = arch_address_mask(request->arch, request->space->end_of_code),
		.addresses = addresses,
		.stack_pointers = request->stack_pointers,
		.capacity = capacity,
	};
	start_trail(&walk);

	enum stop_reason stop = walk_to_root(&walk, request);

	/* Some frame is based on a register other than sp and fp, as the lazy binder's is. */
	if (walk.missed_a_register) {
		walk.keeps_all_registers = true;
		stop = walk_to_root(&walk, request);
	}
	end_trail(walk.trail);
	return (struct unwind_result){ walk.count, stop, walk.registers.pc };
}

const struct unwind_rule *unwind_rule_in_use(struct rule_cache *cache,
					     const struct address_space *space, uint64_t address,
					     bool after_call)
{
	const struct unwind_rule *rule = rule_cache_find(cache, space, address)->rule;
	const struct unwind_rule *inferred =
		rule->kind >= RULE_NO_INFO && rule->kind <= RULE_BINARY_MISSING
			? space->infer_rule(space->context, address + after_call, after_call)
			: NULL;

	return inferred ? inferred : rule;
}
