#include "unwind/walk/hint.h"

#include <dwarf.h>

/* A register plus an offset or, if that is loaded, the word there plus an addend. */
struct formula {
	uint32_t base; /* NO_REGISTER if it is anything else */
	int64_t offset, addend;
	bool is_loaded;
};

static struct formula formula_of(const struct register_rule *rule, bool swapped)
{
	struct cursor code = cursor_over(rule->expression, (size_t)rule->number, swapped);
	uint8_t operation = cursor_u8(&code);
	struct formula formula = { .base = (uint32_t)operation - DW_OP_breg0,
				   .offset = cursor_sleb(&code) };
	bool is_known = operation >= DW_OP_breg0 && operation <= DW_OP_breg31;

	formula.is_loaded = code.left;
	if (code.left)
		is_known &= cursor_u8(&code) == DW_OP_deref;
	if (code.left) {
		is_known &= cursor_u8(&code) == DW_OP_plus_uconst;
		formula.addend = (int64_t)cursor_uleb(&code);
	}
	if (!is_known || code.left || code.overrun || formula.offset != (int32_t)formula.offset ||
	    formula.addend != (int32_t)formula.addend)
		formula.base = NO_REGISTER;
	return formula;
}

static struct formula cfa_of(const struct frame_row *row)
{
	if (row->cfa.recovery == RECOVER_IS_EXPRESSION)
		return formula_of(&row->cfa, row->swapped);
	return (struct formula){ row->cfa_register, row->cfa.number, 0,
				 row->cfa.recovery == RECOVER_AT_OFFSET };
}

/* Where each register is saved, from the hint's base. */
struct saved_places {
	int64_t offsets[REGISTER_COUNT];
	uint64_t saved; /* a bit for each */
	int64_t lowest, highest;
};

static void add_place(struct saved_places *places, unsigned number, int64_t offset)
{
	if (!places->saved || offset < places->lowest)
		places->lowest = offset;
	if (!places->saved || offset > places->highest)
		places->highest = offset;
	places->offsets[number] = offset;
	places->saved |= REGISTER_BIT(number);
}

/* Fails if they do not all have the same base. */
static bool find_places(const struct frame_row *row, const struct frame_hint *hint,
			struct formula cfa, struct saved_places *places)
{
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		const struct register_rule *rule = &row->registers[number];

		if (rule->recovery == RECOVER_AT_OFFSET) {
			if (cfa.is_loaded != hint->base_is_loaded)
				return false;
			add_place(places, number, (int64_t)hint->cfa_offset + rule->number);
		} else if (rule->recovery == RECOVER_AT_EXPRESSION) {
			struct formula place = formula_of(rule, row->swapped);

			if (place.base != cfa.base || place.is_loaded || hint->base_is_loaded)
				return false;
			add_place(places, number, place.offset);
		}
	}
	return true;
}

static uint8_t word_of(const struct saved_places *places, unsigned number, const struct arch *arch)
{
	return places->saved & REGISTER_BIT(number)
		       ? (uint8_t)((places->offsets[number] - places->lowest) / arch->word_size)
		       : HINT_NO_WORD;
}

static bool describe_row(const struct frame_row *row, const struct arch *arch,
			 struct frame_hint *hint)
{
	const struct register_rule *sp = &row->registers[arch->sp];
	struct formula cfa = cfa_of(row);
	struct saved_places places = { 0 };

	hint->kind = cfa.base == arch->sp ? HINT_FROM_SP : HINT_FROM_FP;
	hint->is_signal_frame = row->is_signal_frame;
	/* In a signal's frame, sp is one of the saved registers. */
	hint->base_is_loaded = cfa.is_loaded && sp->recovery != RECOVER_AT_EXPRESSION;
	hint->base_offset = (int32_t)cfa.offset;
	hint->cfa_offset = (int32_t)(cfa.is_loaded ? cfa.addend : cfa.offset);
	if ((cfa.base != arch->sp && cfa.base != arch->fp) ||
	    !find_places(row, hint, cfa, &places) ||
	    places.highest - places.lowest >= HINT_MOST_WORDS * arch->word_size)
		return false;
	if (sp->recovery == RECOVER_IS_OFFSET)
		hint->cfa_offset = (int32_t)((int64_t)hint->cfa_offset + sp->number);
	hint->saved_offset = (int32_t)places.lowest;
	hint->word_count = (uint8_t)((places.highest - places.lowest) / arch->word_size + 1);
	hint->return_word = word_of(&places, row->return_register, arch);
	hint->fp_word = word_of(&places, arch->fp, arch);
	hint->sp_word = word_of(&places, arch->sp, arch);
	return hint->return_word != HINT_NO_WORD || frame_row_keeps_link_in_place(row, arch);
}

struct frame_hint hint_of_rule(const struct unwind_rule *rule, const struct arch *arch)
{
	struct frame_hint hint = { 0 };

	if (rule->kind == RULE_ROOT)
		return (struct frame_hint){ .kind = HINT_ROOT };
	if (rule->kind <= RULE_INFERRED && describe_row(&rule->row, arch, &hint))
		return hint;
	return (struct frame_hint){ .kind = HINT_OPAQUE };
}
