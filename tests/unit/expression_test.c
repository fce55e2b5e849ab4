#include "testing.h"

#include "unwind/tables/expression.h"

#include <dwarf.h>
#include <elf.h>

enum { STACK = 0x7000, KNOWN = 7 };

struct example {
	const uint8_t *code;
	size_t size;
	int64_t expected; /* a value, or why there is none */
};

#define CODE(...) (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })
#define MINUS(number) DW_OP_const1s, 256 - (number)

static enum evaluation evaluate(uint16_t elf_machine, const uint8_t *code, size_t size,
				const uint64_t *initial, uint64_t *result)
{
	static const uint8_t memory[] = { 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0 };
	struct stack_copy stack = {
		.start = STACK, .bytes = cursor_over(memory, sizeof memory, HOST_IS_BIG_ENDIAN)
	};
	struct registers registers = { 0 };
	struct frame_state frame = { arch_of_elf(elf_machine), &registers, &stack };

	register_set(&registers, KNOWN, STACK);
	return expression_evaluate(cursor_over(code, size, HOST_IS_BIG_ENDIAN), &frame, initial,
				   result);
}

static void check_values(uint16_t elf_machine, const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t result;
		enum evaluation state =
			evaluate(elf_machine, examples[i].code, examples[i].size, NULL, &result);

		expect(state == EVALUATED && (int64_t)result == examples[i].expected,
		       "example %zu: state %d, value %lld", i, state, (long long)result);
	}
}

TEST(computes_with_constants)
{
	const struct example examples[] = {
		{ CODE(DW_OP_lit31, DW_OP_nop), 31 },
		{ CODE(DW_OP_const1u, 0xff), 255 },
		{ CODE(DW_OP_const2u, 0xfe, 0xff), 0xfffe },
		{ CODE(DW_OP_const2s, 0xfe, 0xff), -2 },
		{ CODE(DW_OP_const4u, 0xfe, 0xff, 0xff, 0xff), 0xfffffffe },
		{ CODE(DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff), -2 },
		{ CODE(DW_OP_const8u, 1, 0, 0, 0, 0, 0, 0, 2), 0x0200000000000001 },
		{ CODE(DW_OP_constu, 0x7f, DW_OP_plus_uconst, 0x80, 1), 255 },
		{ CODE(DW_OP_consts, 0x7f), -1 },
		{ CODE(DW_OP_lit3, DW_OP_lit5, DW_OP_minus), -2 },
		{ CODE(DW_OP_lit3, DW_OP_lit5, DW_OP_mul, DW_OP_lit1, DW_OP_plus), 16 },
		{ CODE(MINUS(7), DW_OP_lit2, DW_OP_div), -3 },
		{ CODE(DW_OP_const8s, 0, 0, 0, 0, 0, 0, 0, 0x80, MINUS(1), DW_OP_div), INT64_MIN },
		{ CODE(DW_OP_lit7, DW_OP_lit4, DW_OP_mod), 3 },
		{ CODE(DW_OP_lit12, DW_OP_lit10, DW_OP_and), 8 },
		{ CODE(DW_OP_lit12, DW_OP_lit10, DW_OP_or), 14 },
		{ CODE(DW_OP_lit12, DW_OP_lit10, DW_OP_xor), 6 },
		{ CODE(DW_OP_lit3, DW_OP_lit4, DW_OP_shl), 48 },
		{ CODE(DW_OP_lit3, DW_OP_const1u, 64, DW_OP_shl), 0 },
		{ CODE(MINUS(1), DW_OP_const1u, 60, DW_OP_shr), 15 },
		{ CODE(MINUS(16), DW_OP_lit2, DW_OP_shra), -4 },
		{ CODE(MINUS(5), DW_OP_abs, DW_OP_neg, DW_OP_not), 4 },
	};

	check_values(EM_X86_64, examples, COUNT_OF(examples));
}

TEST(compares_as_signed_numbers)
{
	static const struct {
		uint8_t operation;
		uint64_t less, same, more;
	} truths[] = {
		{ DW_OP_lt, 1, 0, 0 }, { DW_OP_le, 1, 1, 0 }, { DW_OP_eq, 0, 1, 0 },
		{ DW_OP_ne, 1, 0, 1 }, { DW_OP_ge, 0, 1, 1 }, { DW_OP_gt, 0, 0, 1 },
	};

	for (size_t i = 0; i < COUNT_OF(truths); i++) {
		const uint8_t operation = truths[i].operation;
		const struct example examples[] = {
			{ CODE(MINUS(1), DW_OP_lit1, operation), (int64_t)truths[i].less },
			{ CODE(DW_OP_lit1, DW_OP_lit1, operation), (int64_t)truths[i].same },
			{ CODE(DW_OP_lit1, MINUS(1), operation), (int64_t)truths[i].more },
		};

		check_values(EM_X86_64, examples, COUNT_OF(examples));
		check_values(EM_386, examples, COUNT_OF(examples));
	}
}

TEST(shuffles_its_stack_branches_and_reads_the_frame)
{
	const struct example examples[] = {
		{ CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_over), 1 },
		{ CODE(DW_OP_lit1, DW_OP_lit3, DW_OP_swap, DW_OP_minus), 2 },
		{ CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_pick, 2), 1 },
		{ CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot), 2 },
		{ CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_drop, DW_OP_drop), 3 },
		{ CODE(DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2), 1 },
		/* Counts down from 5. */
		{ CODE(DW_OP_lit5, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff), 0 },
		{ CODE(DW_OP_breg7, 0x78), STACK - 8 },
		{ CODE(DW_OP_bregx, KNOWN, 4, DW_OP_deref), 0x300000002 },
		{ CODE(DW_OP_breg7, 8, DW_OP_deref_size, 4), 3 },
	};

	check_values(EM_X86_64, examples, COUNT_OF(examples));
}

TEST(works_in_32_bits_for_a_32_bit_process)
{
	const struct example examples[] = {
		{ CODE(MINUS(1)), UINT32_MAX },
		{ CODE(MINUS(1), DW_OP_plus_uconst, 2), 1 },
		{ CODE(MINUS(16), DW_OP_lit2, DW_OP_shra, DW_OP_abs), 4 },
		{ CODE(DW_OP_breg7, 4, DW_OP_deref), 2 },
	};

	check_values(EM_386, examples, COUNT_OF(examples));
}

TEST(starts_from_the_initial_value)
{
	const uint64_t cfa = 100;
	uint64_t result;

	assert_int_equal(evaluate(EM_X86_64, CODE(DW_OP_lit8, DW_OP_minus), &cfa, &result),
			 EVALUATED);
	assert_int_equal(result, 92);
}

TEST(says_why_it_has_no_value)
{
	const struct example examples[] = {
		{ CODE(DW_OP_breg3, 0), NEEDS_REGISTER },
		{ CODE(DW_OP_bregx, 64 + KNOWN, 0), NEEDS_REGISTER },
		{ CODE(DW_OP_breg7, 5, DW_OP_deref), NEEDS_MEMORY },
		{ CODE(DW_OP_breg7, 0x7f, DW_OP_deref), NEEDS_MEMORY },
		{ CODE(DW_OP_nop), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_plus), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_pick, 1), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_lit1, DW_OP_rot), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_lit0, DW_OP_div), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_lit0, DW_OP_mod), MALFORMED },
		{ CODE(DW_OP_const4u, 1, 2), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa), MALFORMED },
		{ CODE(DW_OP_lit1, DW_OP_skip, 1, 0), MALFORMED }, /* past the end */
		{ CODE(DW_OP_lit1, DW_OP_skip, 0xfb, 0xff), MALFORMED }, /* before the start */
		{ CODE(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff), MALFORMED }, /* for ever */
		{ CODE(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff), MALFORMED }, /* pushing for ever */
	};

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		uint64_t result;
		enum evaluation state =
			evaluate(EM_X86_64, examples[i].code, examples[i].size, NULL, &result);

		expect(state == examples[i].expected, "example %zu: state %d", i, state);
	}
}

TEST(random_code_ends_and_keeps_to_the_word_size)
{
	struct random random = { 1 };
	size_t evaluated = 0;

	for (int round = 0; round < 100000; round++) {
		uint64_t initial = random_u64(&random), result;
		uint8_t code[8];

		for (size_t i = 0; i < sizeof code; i++)
			code[i] = (uint8_t)(i < 2 ? DW_OP_lit0 + random_below(&random, 32)
						  : random_below(&random, DW_OP_lit8));
		evaluate(EM_X86_64, code, sizeof code, &initial, &result);
		if (evaluate(EM_386, code, sizeof code, &initial, &result) == EVALUATED) {
			assert_true(result <= UINT32_MAX);
			evaluated++;
		}
	}
	assert_true(evaluated > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(computes_with_constants),
		cmocka_unit_test(compares_as_signed_numbers),
		cmocka_unit_test(shuffles_its_stack_branches_and_reads_the_frame),
		cmocka_unit_test(works_in_32_bits_for_a_32_bit_process),
		cmocka_unit_test(starts_from_the_initial_value),
		cmocka_unit_test(says_why_it_has_no_value),
		cmocka_unit_test(random_code_ends_and_keeps_to_the_word_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
