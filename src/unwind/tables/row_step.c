#include "unwind/tables/row_step.h"

struct step {
	const struct frame_row *row;
	const struct frame_state *frame;
	uint64_t cfa;
};

static enum evaluation evaluate(const struct step *step, const struct register_rule *rule,
				const uint64_t *initial, uint64_t *value)
{
	struct cursor code =
		cursor_over(rule->expression, (size_t)rule->number, step->row->swapped);

	return expression_evaluate(code, step->frame, initial, value);
}

static enum evaluation read_register(const struct step *step, uint64_t number, uint64_t *value)
{
	if (!register_is_known(step->frame->registers, number))
		return NEEDS_REGISTER;
	*value = step->frame->registers->values[number];
	return EVALUATED;
}

static enum evaluation find_cfa(struct step *step)
{
	const struct register_rule *rule = &step->row->cfa;

	if (rule->recovery == RECOVER_IS_EXPRESSION)
		return evaluate(step, rule, NULL, &step->cfa);

	const struct arch *arch = step->frame->arch;
	enum evaluation result = read_register(step, step->row->cfa_register, &step->cfa);

	step->cfa = arch_truncate(arch, step->cfa + (uint64_t)rule->number);
	if (result == EVALUATED && rule->recovery == RECOVER_AT_OFFSET &&
	    !stack_copy_read(step->frame->stack, step->cfa, arch->word_size, &step->cfa))
		return NEEDS_MEMORY;
	return result;
}

static enum evaluation read_saved(const struct step *step, unsigned number, uint64_t address,
				  uint64_t *value)
{
	const struct arch *arch = step->frame->arch;
	uint64_t sp = step->frame->registers->values[arch->sp], depth = sp - address;
	/* In an epilogue, GCC's tables go on listing registers that have been popped. A caller on
	 * another stack has nothing to do with this sp. */
	bool may_be_popped = address < sp && step->cfa >= sp &&
			     (number != step->row->return_register || number == arch->link);

	if ((!may_be_popped || depth <= arch->red_zone) &&
	    stack_copy_read(step->frame->stack, address, arch->word_size, value))
		return EVALUATED;
	return may_be_popped ? read_register(step, number, value) : NEEDS_MEMORY;
}

static enum evaluation recover(const struct step *step, unsigned number, uint64_t *value)
{
	const struct register_rule *rule = &step->row->registers[number];
	uint64_t address = arch_truncate(step->frame->arch, step->cfa + (uint64_t)rule->number);
	enum evaluation result;

	switch (rule->recovery) {
	case RECOVER_SAME:
		if (number != step->frame->arch->sp)
			return read_register(step, number, value);
		*value = step->cfa;
		return EVALUATED;
	case RECOVER_AT_OFFSET:
		return read_saved(step, number, address, value);
	case RECOVER_IS_OFFSET:
		*value = address;
		return EVALUATED;
	case RECOVER_IN_REGISTER:
		return read_register(step, (uint64_t)rule->number, value);
	case RECOVER_AT_EXPRESSION:
		result = evaluate(step, rule, &step->cfa, &address);
		return result == EVALUATED ? read_saved(step, number, address, value) : result;
	case RECOVER_IS_EXPRESSION:
		return evaluate(step, rule, &step->cfa, value);
	default:
		return MALFORMED;
	}
}

enum evaluation row_step(const struct frame_row *row, const struct frame_state *frame,
			 struct registers *caller)
{
	struct step step = { .row = row, .frame = frame };
	enum evaluation result = find_cfa(&step);

	if (result != EVALUATED)
		return result;
	caller->known = 0;
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		uint64_t value;

		result = recover(&step, number, &value);
		if (result == EVALUATED)
			register_set(caller, number, value);
		else if (number == row->return_register || number == frame->arch->sp)
			return result;
	}
	caller->pc = caller->values[row->return_register];
	return EVALUATED;
}
