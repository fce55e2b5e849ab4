/* Compares plumb's unwind rules for a real binary with libdw's: rules_against_libdw BINARY */
#include "binary/elf/elf_file.h"
#include "binary/rules/rule_sources.h"
#include "binary/rules/rules.h"
#include "subject.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>
#include <stdio.h>

enum { SCATTERED = 20000, MOST_ROWS_WALKED = 40000, FEWEST_COMPARED = 10000, MOST_SHOWN = 20 };

struct comparison {
	struct subject subject;
	Dwarf_CFI *cfi;
	size_t compared, without_table, with_expressions, mismatches;
};

struct operations {
	Dwarf_Op *items;
	size_t count;
};

static bool operand_matches(struct cursor *code, const Dwarf_Op *operation)
{
	if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
		return (uint64_t)cursor_sleb(code) == operation->number;
	switch (operation->atom) {
	case DW_OP_const1u:
	case DW_OP_const1s:
	case DW_OP_deref_size:
	case DW_OP_pick:
		return cursor_u8(code) == (uint8_t)operation->number;
	case DW_OP_const2u:
	case DW_OP_const2s:
	case DW_OP_skip:
	case DW_OP_bra:
		return cursor_u16(code) == (uint16_t)operation->number;
	case DW_OP_const4u:
	case DW_OP_const4s:
		return cursor_u32(code) == (uint32_t)operation->number;
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_consts:
		return cursor_leb128(code, operation->atom == DW_OP_consts) == operation->number;
	default:
		return true;
	}
}

static bool expression_matches(const struct register_rule *rule, struct operations theirs)
{
	struct cursor code = cursor_over(rule->expression, (size_t)rule->number, false);

	for (size_t i = 0; i < theirs.count; i++)
		if (cursor_u8(&code) != theirs.items[i].atom ||
		    !operand_matches(&code, &theirs.items[i]))
			return false;
	return !code.left && !code.overrun;
}

static bool cfa_matches(const struct frame_row *row, Dwarf_Frame *frame)
{
	struct operations theirs;

	if (dwarf_frame_cfa(frame, &theirs.items, &theirs.count) != 0)
		return false;
	if (row->cfa.recovery == RECOVER_IS_EXPRESSION)
		return expression_matches(&row->cfa, theirs);
	return row->cfa.recovery == RECOVER_IS_OFFSET && theirs.count == 1 &&
	       theirs.items->atom == DW_OP_bregx && theirs.items->number == row->cfa_register &&
	       (int64_t)theirs.items->number2 == row->cfa.number;
}

/* libdw states a rule as: the CFA, what to do to it, and a mark if that gives the value itself. */
static bool rule_from_cfa_matches(const struct register_rule *rule, struct operations theirs)
{
	bool is_value = theirs.items[theirs.count - 1].atom == DW_OP_stack_value;
	struct operations rest = { theirs.items + 1, theirs.count - 1 - is_value };

	if (rule->recovery == (is_value ? RECOVER_IS_EXPRESSION : RECOVER_AT_EXPRESSION))
		return expression_matches(rule, rest);
	if (rule->recovery != (is_value ? RECOVER_IS_OFFSET : RECOVER_AT_OFFSET))
		return false;
	if (!rest.count)
		return rule->number == 0;
	return rest.count == 1 && rest.items->atom == DW_OP_plus_uconst &&
	       (int64_t)rest.items->number == rule->number;
}

static bool register_matches(const struct frame_row *row, Dwarf_Frame *frame, int number, int sp)
{
	static const struct register_rule is_cfa = { .recovery = RECOVER_IS_OFFSET };
	const struct register_rule *rule = &row->registers[number];
	struct operations theirs;
	Dwarf_Op room[3];

	if (dwarf_frame_register(frame, number, room, &theirs.items, &theirs.count) != 0)
		return false;
	/* Where a table is silent, libdw fills in the ABI: sp is the CFA, and a register that calls
	 * clobber is undefined. plumb leaves both as RECOVER_SAME. */
	if (number == sp && rule->recovery == RECOVER_SAME)
		rule = &is_cfa;
	if (!theirs.count && theirs.items)
		return rule->recovery == RECOVER_UNDEFINED ||
		       (rule->recovery == RECOVER_SAME && number != row->return_register);
	if (!theirs.count)
		return rule->recovery == RECOVER_SAME;
	if (theirs.items->atom == DW_OP_regx)
		return rule->recovery == RECOVER_IN_REGISTER &&
		       (int64_t)theirs.items->number == rule->number;
	return theirs.items->atom == DW_OP_call_frame_cfa && rule_from_cfa_matches(rule, theirs);
}

/* What differs, or NULL. */
static const char *difference(const struct frame_row *row, Dwarf_Frame *frame, int sp)
{
	bool is_signal_frame;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != row->return_register)
		return "the return register";
	if (is_signal_frame != row->is_signal_frame)
		return "being a signal frame";
	if (!cfa_matches(row, frame))
		return "the CFA";
	for (int number = 0; number < NUMBERED_REGISTERS; number++)
		if (!register_matches(row, frame, number, sp))
			return number == row->return_register ? "the return address"
							      : "a saved register";
	return NULL;
}

/* On x86, a rule may have been remembered from a nearby address. */
static bool is_as_if_decoded_here(const struct unwind_rule *rule, struct image *image,
				  struct place place)
{
	struct unwind_rule fresh = { 0 };

	if (arch_has_link_register(image->arch))
		return true;
	x86_rules_decode(image, (struct code_place){ place.offset, place.address }, &fresh);
	return memcmp(rule, &fresh, sizeof fresh) == 0;
}

/* plumb sets a table aside where the code shows it to be wrong. */
static const struct frame_row *listed_row(const struct subject *subject, struct place place,
					  const struct unwind_rule *rule, struct frame_row *row)
{
	struct fde fde;

	return (rule->kind == RULE_NO_INFO || rule->kind == RULE_HALF_SWITCHED) &&
			       unwind_tables_find(&subject->binary->image->tables, place.address,
						  row, &fde)
		       ? row
		       : &rule->row;
}

/* Returns how many bytes from `place` on have the same rule. */
static uint64_t compare_at(struct comparison *comparison, struct place place)
{
	const struct subject *subject = &comparison->subject;
	const struct unwind_rule *rule = rules_at(subject->binary, place.offset);
	const char *differs = NULL;
	Dwarf_Addr end = place.address + 1;
	struct frame_row row;
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(comparison->cfi, place.address, &frame) == 0) {
		comparison->compared++;
		comparison->with_expressions += rule->row.cfa.recovery == RECOVER_IS_EXPRESSION;
		differs = difference(listed_row(subject, place, rule, &row), frame,
				     arch_of_elf(subject->file->header.e_machine)->sp);
		dwarf_frame_info(frame, NULL, &end, NULL);
		free(frame);
	} else {
		/* plumb also knows stubs, entry points and clone, from their code. */
		comparison->without_table++;
		if (rule->kind != RULE_NO_INFO && rule->kind != RULE_ROOT &&
		    rule->kind != RULE_CLONE && !rule->row.is_signal_frame &&
		    !place.section->holds_stubs)
			differs = "having a rule";
	}
	if (!differs && !is_as_if_decoded_here(rule, subject->binary->image, place))
		differs = "a rule that was remembered";
	if (differs && comparison->mismatches++ < MOST_SHOWN)
		printf("%#" PRIx64 ": plumb and libdw differ in %s\n", place.address, differs);
	return end > place.address ? end - place.address : 1;
}

/* Scattered addresses would miss one-byte rows and the few signal frames. */
static void compare_ends_of_rows(struct comparison *comparison)
{
	const struct subject *subject = &comparison->subject;
	size_t rows = 0;

	for (uint64_t at = 0; at < subject->code_size && rows < MOST_ROWS_WALKED;) {
		size_t before = comparison->compared;
		uint64_t length = compare_at(comparison, subject_place(subject, at));

		rows += comparison->compared - before;
		at += length;
		if (length > 1)
			compare_at(comparison, subject_place(subject, at - 1));
	}
}

int main(int argc, char **argv)
{
	struct comparison comparison = { 0 };
	struct subject *subject = &comparison.subject;

	if (argc != 2)
		return EXIT_FAILURE;
	if (!subject_open(subject, argv[1]))
		return EXIT_SKIPPED;
	if (!arch_of_elf(subject->file->header.e_machine)) {
		printf("skipped: plumb does not unwind the architecture of %s\n", argv[1]);
		subject_close(subject);
		return EXIT_SKIPPED;
	}
	comparison.cfi = dwarf_getcfi_elf(subject->file->elf);
	for (uint64_t i = 0; i < SCATTERED; i++)
		compare_at(&comparison, subject_place(subject, hash_mix(i)));
	compare_ends_of_rows(&comparison);
	printf("%s: %zu addresses compared, %zu of them with a CFA expression, "
	       "and %zu more with no table: %zu mismatches\n",
	       argv[1], comparison.compared, comparison.with_expressions, comparison.without_table,
	       comparison.mismatches);
	dwarf_cfi_end(comparison.cfi);
	subject_close(subject);
	return comparison.mismatches || comparison.compared < FEWEST_COMPARED;
}
