/* The switches between a goroutine's stack and g0, which no table describes. The frame sizes of
 * the functions that make them hold on the stack that they were called on.
 *
 *      goroutine:  goexit ... cgocall asmcgocall            cgocallback ... systemstack
 *                                          |                   ^                 |
 *      g0:                            asmcgocall ...C... cgocallback        systemstack ... */
#include "unwind/walk/walk.h"

/* asmcgocall makes this much room on g0, with its alignment. */
enum { ROOM_FOR_C = 80 };

static uint64_t sp_of(const struct walk *walk)
{
	return walk->registers.values[walk->arch->sp];
}

static enum stop_reason step_from(struct walk *walk, uint64_t sp, const struct frame_row *row)
{
	register_set(&walk->registers, walk->arch->sp, sp);
	return walk_step_by_inferred_row(walk, row);
}

/* These may also be called on g0, and then stay there. */
static enum stop_reason leave_call_on_g0(struct walk *walk, const struct unwind_rule *rule)
{
	const struct address_space *space = walk->space;
	const struct unwind_rule *inferred =
		rule->go_role == GO_ASMCGOCALL
			? space->infer_rule(space->context, walk->registers.pc, !walk->interrupted)
			: NULL;
	uint64_t room = rule->go_role == GO_ASMCGOCALL ? ROOM_FOR_C : 0;

	if (inferred && inferred->row.cfa.recovery == RECOVER_AT_OFFSET)
		return walk_step_by_inferred_row(walk, &inferred->row);
	if (!walk->knows_go)
		return STOP_COPY_ENDED;
	if (walk->go.left_sp && (walk->is_in_go_callback || walk->go.g0_sp - sp_of(walk) <= room)) {
		walk->is_in_go_callback = false;
		return step_from(walk, walk->go.left_sp, &rule->row);
	}
	if (inferred)
		return walk_step_by_inferred_row(walk, &inferred->row);
	return rule->go_role == GO_SYSTEMSTACK && walk->interrupted
		       ? walk_step_by_inferred_row(walk, &rule->row)
		       : STOP_SWITCHING;
}

/* Its frame on the goroutine is a copy of the one on g0, which has the true caller. */
static enum stop_reason leave_callback(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t sp = walk->go.g0_sp, earlier_sp = 0;

	walk->go.left_sp = sp_of(walk) + (uint64_t)rule->cfa_offset;
	walk->is_in_go_callback = true;
	/* For a callback further out. On x86, the frame starts with the sp that g0 had before. */
	if (!arch_has_link_register(walk->arch))
		walk_read(walk, sp, &earlier_sp);
	walk->go.g0_sp = earlier_sp;
	return sp ? step_from(walk, sp, &rule->row) : STOP_SWITCHING;
}

static enum stop_reason resume_goroutine(struct walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;

	if (!walk->go.left_sp || !walk_could_be_return_address(walk, walk->go.left_pc))
		return STOP_SWITCHING;
	walk->registers.known = 0;
	walk_enter_caller(walk, walk->go.left_pc, walk->go.left_sp);
	/* The function that asked for more stack has not yet saved its link. */
	if (rule->go_role == GO_MORESTACK && arch_has_link_register(arch)) {
		register_set(&walk->registers, arch->link, walk->go.left_link);
		walk->registers.pc--;
		walk->interrupted = true;
	}
	return GO_ON;
}

enum stop_reason walk_cross_go_switch(struct walk *walk, const struct unwind_rule *rule)
{
	bool gives_up_goroutine = rule->go_role == GO_MCALL || rule->go_role == GO_MORESTACK;
	uint64_t size = walk->go.high - walk->go.low;
	bool is_on_goroutine = sp_of(walk) - walk->go.low < size;

	/* The runtime moves a stack by setting one bound and then the other. */
	if (size & (size - 1))
		return STOP_SWITCHING;
	/* Once a thread has let its goroutine go, this is the outermost frame that it has. */
	if (gives_up_goroutine && (walk->is_in_go_scheduler || (walk->knows_go && !walk->go.high)))
		return STOP_ROOT;
	if (!walk->knows_go && rule->go_role != GO_ASMCGOCALL)
		return rule->go_role == GO_MCALL && !walk->interrupted ? STOP_ROOT
								       : STOP_COPY_ENDED;
	if (rule->go_role == GO_CGOCALLBACK)
		return is_on_goroutine ? leave_callback(walk, rule)
				       : walk_step_by_inferred_row(walk, &rule->row);
	if (is_on_goroutine)
		return walk_step_by_inferred_row(walk, &rule->row);
	return gives_up_goroutine ? resume_goroutine(walk, rule) : leave_call_on_g0(walk, rule);
}
