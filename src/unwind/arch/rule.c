#include "unwind/arch/rule.h"

static enum rule_kind kind_of(const struct frame_row *row, const struct arch *arch)
{
	const struct register_rule *return_address = &row->registers[row->return_register];
	const struct register_rule *fp = &row->registers[arch->fp];

	if (frame_row_is_root(row))
		return RULE_ROOT;
	if (row->is_signal_frame || row->cfa.recovery != RECOVER_IS_OFFSET ||
	    return_address->recovery != RECOVER_AT_OFFSET ||
	    row->registers[arch->sp].recovery != RECOVER_SAME)
		return RULE_FROM_ROW;
	if (fp->recovery != RECOVER_SAME && (fp->recovery != RECOVER_AT_OFFSET || !fp->number))
		return RULE_FROM_ROW;
	if (row->cfa_register == arch->sp)
		return RULE_FROM_SP;
	return row->cfa_register == arch->fp ? RULE_FROM_FP : RULE_FROM_ROW;
}

void unwind_rule_reduce(struct unwind_rule *rule, const struct arch *arch)
{
	const struct frame_row *row = &rule->row;

	rule->kind = (uint8_t)kind_of(row, arch);
	rule->cfa_offset = row->cfa.number;
	rule->return_offset = row->registers[row->return_register].number;
	rule->fp_offset = row->registers[arch->fp].number;
}

void frame_row_of_root(struct frame_row *row, const struct arch *arch)
{
	frame_row_of_frameless_code(row, arch, 0);
	row->registers[row->return_register] =
		(struct register_rule){ .recovery = RECOVER_UNDEFINED };
}

void frame_row_of_frameless_code(struct frame_row *row, const struct arch *arch, int32_t size)
{
	*row = (struct frame_row){
		.cfa = { .recovery = RECOVER_IS_OFFSET, .number = size },
		.cfa_register = arch->sp,
		.return_register = arch_has_link_register(arch) ? arch->link : arch->pc,
	};
	if (!arch_has_link_register(arch))
		row->registers[arch->pc] = (struct register_rule){ .recovery = RECOVER_AT_OFFSET,
								   .number = -arch->word_size };
}
