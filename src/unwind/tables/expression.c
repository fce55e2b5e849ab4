#include "unwind/tables/expression.h"

#include <dwarf.h>

enum { STACK_SIZE = 32, MOST_STEPS = 512 };

struct evaluator {
	const struct frame_state *frame;
	struct cursor whole, code;
	enum evaluation state;
	size_t depth;
	uint64_t stack[STACK_SIZE];
};

static uint64_t give_up(struct evaluator *evaluator, enum evaluation why)
{
	if (evaluator->state == EVALUATED)
		evaluator->state = why;
	return 0;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == STACK_SIZE)
		give_up(evaluator, MALFORMED);
	else
		evaluator->stack[evaluator->depth++] = arch_truncate(evaluator->frame->arch, value);
}

static uint64_t pop(struct evaluator *evaluator)
{
	return evaluator->depth ? evaluator->stack[--evaluator->depth]
				: give_up(evaluator, MALFORMED);
}

static uint64_t peek(struct evaluator *evaluator, size_t below_top)
{
	if (below_top >= evaluator->depth)
		return give_up(evaluator, MALFORMED);
	return evaluator->stack[evaluator->depth - 1 - below_top];
}

static int64_t as_signed(const struct evaluator *evaluator, uint64_t value)
{
	return evaluator->frame->arch->word_size == 8 ? (int64_t)value : (int32_t)value;
}

static uint64_t register_plus_offset(struct evaluator *evaluator, uint64_t number)
{
	const struct registers *registers = evaluator->frame->registers;

	if (number == ARM64_VG)
		number = EXTRA_VG;
	if (!register_is_known(registers, number))
		return give_up(evaluator, NEEDS_REGISTER);
	return registers->values[number] + (uint64_t)cursor_sleb(&evaluator->code);
}

static uint64_t dereference(struct evaluator *evaluator, size_t size)
{
	uint64_t value;

	if (size != 4 && size != 8)
		return give_up(evaluator, MALFORMED);
	if (!stack_copy_read(evaluator->frame->stack, pop(evaluator), size, &value))
		return give_up(evaluator, NEEDS_MEMORY);
	return value;
}

static void jump(struct evaluator *evaluator, bool taken)
{
	int16_t distance = (int16_t)cursor_u16(&evaluator->code);
	size_t here = evaluator->whole.left - evaluator->code.left;

	if (taken && !evaluator->code.overrun) {
		evaluator->code = evaluator->whole;
		cursor_take(&evaluator->code, (uint64_t)((int64_t)here + distance));
	}
}

static uint64_t combine(struct evaluator *evaluator, uint8_t operation)
{
	uint64_t b = pop(evaluator), a = pop(evaluator);
	int64_t signed_a = as_signed(evaluator, a), signed_b = as_signed(evaluator, b);

	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (signed_b == -1)
			return -a;
		return b && signed_b ? (uint64_t)(signed_a / signed_b)
				     : give_up(evaluator, MALFORMED);
	case DW_OP_mod:
		return b ? a % b : give_up(evaluator, MALFORMED);
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_a >> (b < 64 ? b : 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return signed_a < signed_b;
	case DW_OP_le:
		return signed_a <= signed_b;
	case DW_OP_gt:
		return signed_a > signed_b;
	case DW_OP_ge:
		return signed_a >= signed_b;
	default:
		return give_up(evaluator, MALFORMED);
	}
}

/* For the operations that push one value. */
static uint64_t compute(struct evaluator *evaluator, uint8_t operation)
{
	struct cursor *code = &evaluator->code;

	if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31)
		return (uint64_t)operation - DW_OP_lit0;
	if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
		return register_plus_offset(evaluator, (uint64_t)operation - DW_OP_breg0);
	switch (operation) {
	case DW_OP_bregx:
		return register_plus_offset(evaluator, cursor_uleb(code));
	case DW_OP_const1u:
		return cursor_u8(code);
	case DW_OP_const1s:
		return (uint64_t)(int8_t)cursor_u8(code);
	case DW_OP_const2u:
		return cursor_u16(code);
	case DW_OP_const2s:
		return (uint64_t)(int16_t)cursor_u16(code);
	case DW_OP_const4u:
		return cursor_u32(code);
	case DW_OP_const4s:
		return (uint64_t)(int32_t)cursor_u32(code);
	case DW_OP_const8u:
	case DW_OP_const8s:
		return cursor_u64(code);
	case DW_OP_constu:
	case DW_OP_consts:
		return cursor_leb128(code, operation == DW_OP_consts);
	case DW_OP_dup:
		return peek(evaluator, 0);
	case DW_OP_over:
		return peek(evaluator, 1);
	case DW_OP_pick:
		return peek(evaluator, cursor_u8(code));
	case DW_OP_deref:
		return dereference(evaluator, evaluator->frame->arch->word_size);
	case DW_OP_deref_size:
		return dereference(evaluator, cursor_u8(code));
	case DW_OP_plus_uconst:
		return pop(evaluator) + cursor_uleb(code);
	case DW_OP_neg:
		return -pop(evaluator);
	case DW_OP_not:
		return ~pop(evaluator);
	case DW_OP_abs: {
		uint64_t value = pop(evaluator);

		return as_signed(evaluator, value) < 0 ? -value : value;
	}
	default:
		return combine(evaluator, operation);
	}
}

/* Moves the top value under the `count` - 1 below it. */
static void rotate(struct evaluator *evaluator, size_t count)
{
	if (evaluator->depth < count) {
		give_up(evaluator, MALFORMED);
		return;
	}

	uint64_t *lowest = &evaluator->stack[evaluator->depth - count];
	uint64_t top = lowest[count - 1];

	memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
	*lowest = top;
}

static void step(struct evaluator *evaluator)
{
	uint8_t operation = cursor_u8(&evaluator->code);

	switch (operation) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(evaluator);
		break;
	case DW_OP_swap:
		rotate(evaluator, 2);
		break;
	case DW_OP_rot:
		rotate(evaluator, 3);
		break;
	case DW_OP_skip:
		jump(evaluator, true);
		break;
	case DW_OP_bra:
		jump(evaluator, pop(evaluator) != 0);
		break;
	default:
		push(evaluator, compute(evaluator, operation));
	}
}

enum evaluation expression_evaluate(struct cursor code, const struct frame_state *frame,
				    const uint64_t *initial, uint64_t *result)
{
	struct evaluator evaluator = { .frame = frame, .whole = code, .code = code };

	if (initial)
		push(&evaluator, *initial);
	for (int steps = 0; evaluator.code.left && evaluator.state == EVALUATED; steps++) {
		step(&evaluator);
		if (steps == MOST_STEPS || evaluator.code.overrun)
			give_up(&evaluator, MALFORMED);
	}
	*result = pop(&evaluator);
	return evaluator.state;
}
