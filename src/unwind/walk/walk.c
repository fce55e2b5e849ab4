/* The step from a frame to its caller by a whole row, and its checks. */
#include "unwind/walk/walk.h"

#include "unwind/tables/row_step.h"

/* No stack lies this close below another, or at an address this low. */
enum { CLOSEST_OTHER_STACK = 256, LOWEST_STACK = 4096 };

/* Only code that was interrupted can be without a frame, and a handler can run on any stack. Other
 * code gets to a lower one only by keeping the old sp somewhere. */
static bool can_be_caller(const struct walk *walk, const struct frame_row *row, uint64_t caller_sp)
{
	uint64_t sp = walk->registers.values[walk->arch->sp];
	bool is_from_sp =
		row->cfa.recovery == RECOVER_IS_OFFSET && row->cfa_register == walk->arch->sp;

	return caller_sp > sp || (caller_sp == sp && walk->interrupted) || row->is_signal_frame ||
	       (!is_from_sp && sp - caller_sp > CLOSEST_OTHER_STACK);
}

/* A row that leads down may describe a switch of stacks, or have been given rubbish. */
static bool needs_check(const struct walk *walk, const struct frame_row *row, uint64_t caller_sp)
{
	return caller_sp < walk->registers.values[walk->arch->sp] && !row->is_signal_frame;
}

static enum stop_reason step_by_row(struct walk *walk, const struct frame_row *row,
				    bool is_inferred)
{
	const struct arch *arch = walk->arch;
	struct frame_state frame = { arch, &walk->registers, walk->stack };
	struct registers caller;

	register_set(&walk->registers, arch->pc, walk->registers.pc);
	switch (row_step(row, &frame, &caller)) {
	case EVALUATED:
		break;
	case NEEDS_MEMORY:
		return register_is_known(&walk->registers, row->cfa_register) &&
				       !row->cfa.expression &&
				       walk->registers.values[row->cfa_register] < LOWEST_STACK
			       ? STOP_BAD_FRAME
			       : STOP_COPY_ENDED;
	case NEEDS_REGISTER:
		walk->missed_a_register = true;
		return STOP_BAD_FRAME;
	case MALFORMED:
		return STOP_BAD_FRAME;
	}

	uint64_t caller_sp = caller.values[arch->sp];
	/* Where calls leave a link, code that starts a thread clears it. On a stack, 0 is common.
	 */
	bool is_cleared_link = !caller.pc && arch_has_link_register(arch);

	if (!can_be_caller(walk, row, caller_sp) ||
	    ((is_inferred || needs_check(walk, row, caller_sp)) && !is_cleared_link &&
	     !walk_could_be_return_address(walk, caller.pc)))
		return STOP_BAD_FRAME;
	walk->registers = caller;
	walk->interrupted = row->is_signal_frame;
	/* The call has overwritten what the caller had there. */
	if (!walk->interrupted && arch_has_link_register(arch))
		walk->registers.known &= ~REGISTER_BIT(arch->link);
	return GO_ON;
}

enum stop_reason walk_step_by_row(struct walk *walk, const struct frame_row *row)
{
	return step_by_row(walk, row, false);
}

enum stop_reason walk_step_by_inferred_row(struct walk *walk, const struct frame_row *row)
{
	enum stop_reason stop = step_by_row(walk, row, true);

	return stop == STOP_BAD_FRAME ? STOP_NO_UNWIND_INFO : stop;
}

bool walk_could_be_return_address(const struct walk *walk, uint64_t value)
{
	value &= walk->address_mask;

	const struct unwind_rule *rule = walk_rule_at(walk, value - 1);

	return rule->kind != RULE_NOT_CODE &&
	       (rule->row.is_signal_frame || rule->planted ||
		walk->space->follows_call(walk->space->context, value));
}
