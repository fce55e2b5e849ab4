#include "base/memory.h"
#include "unwind/arch/instruction.h"

enum { SP = 1 };

/* The two register fields that most instructions have. As a base, register 0 means zero. */
struct operands {
	uint8_t first, second, base;
};

static void set_condition(uint32_t bits, struct instruction *instruction)
{
	if ((field(bits, 21, 5) & 0x14) != 0x14)
		instruction->condition = CONDITION_OTHER;
}

static void decode_branch(struct encoding code, int32_t distance, struct instruction *instruction)
{
	bool links = bit(code.bits, 0), is_absolute = bit(code.bits, 1);

	if (links && distance == 4) /* only to learn its own address */
		clobber(instruction, EXTRA_LINK);
	else
		set_flow(instruction, links ? FLOW_CALL : FLOW_JUMP, is_absolute ? 0 : code.address,
			 distance);
}

static void decode_branch_to_register(uint32_t bits, struct operands operands,
				      struct instruction *instruction)
{
	enum { TO_LINK = 16, TO_COUNTER = 528, ADDPCIS = 2 };
	int32_t operation = wide_field(bits, 1, 10);

	if (operation == TO_LINK || operation == TO_COUNTER) {
		set_condition(bits, instruction);
		if (bit(bits, 0))
			instruction->flow = FLOW_CALL;
		else
			jump_to_register(instruction,
					 operation == TO_LINK ? EXTRA_LINK : NO_REGISTER);
	} else if (field(bits, 1, 5) == ADDPCIS) {
		clobber(instruction, operands.first);
	}
}

static bool is_among(int32_t operation, const uint16_t *operations, size_t count)
{
	while (count--)
		if (operations[count] == operation)
			return true;
	return false;
}

static void decode_extended(uint32_t bits, struct operands operands,
			    struct instruction *instruction)
{
	/* Logic, shifts and counts of bits, and stores that move their base. */
	static const uint16_t set_second[] = { 24,  26,	 27,  28,  51,	58,  60,  115, 122,
					       124, 181, 183, 247, 284, 316, 378, 412, 439,
					       444, 476, 506, 508, 536, 538, 539, 570, 792,
					       794, 824, 826, 827, 922, 954, 986 };
	/* Comparisons, barriers, cache hints, moves to special registers, and stores. */
	static const uint16_t set_nothing[] = { 0,   32,  144, 149, 151, 215, 231,
						246, 278, 407, 467, 598, 854, 1014 };
	enum { OR = 444, ADD = 266 };
	int32_t operation = wide_field(bits, 1, 10);

	if ((bits & 0xfc1fffff) == 0x7c0802a6) /* mflr */
		set_sum(instruction, operands.first, EXTRA_LINK, 0);
	else if ((bits & 0xfc1fffff) == 0x7c0803a6) /* mtlr */
		set_sum(instruction, EXTRA_LINK, operands.first, 0);
	else if (bits == 0x7fe00008) /* trap */
		instruction->flow = FLOW_STOP;
	else if (operation == OR && field(bits, 11, 5) == operands.first) /* mr */
		set_sum(instruction, operands.second, operands.first, 0);
	else if (is_among(operation, set_second, COUNT_OF(set_second)))
		clobber(instruction, operands.second);
	/* With anything but an addition, a first operand of 1 is a vector or floating-point one. */
	else if (!is_among(operation, set_nothing, COUNT_OF(set_nothing)) &&
		 (operands.first != SP || operation == ADD))
		clobber(instruction, operands.first);
}

static void decode_load_or_store(struct encoding code, struct operands operands,
				 struct instruction *instruction)
{
	enum { LWZ = 32, STW = 36, LMW = 46, FIRST_FLOAT = 48, LD = 58, STD = 62 };
	uint8_t opcode = field(code.bits, 26, 6);
	bool is_double = opcode == LD || opcode == STD;
	int32_t offset = signed_field(code.bits, 0, 16) & (is_double ? ~3 : ~0);
	bool updates = is_double ? field(code.bits, 0, 2) == 1 : opcode % 2 && opcode != LMW + 1;
	bool loads =
		opcode == LD || (opcode >= LWZ && opcode < STW) || (opcode >= 40 && opcode < 44);
	bool is_whole = code.arch->word_size == 8 ? is_double && !bit(code.bits, 1)
						  : opcode / 2 == LWZ / 2 || opcode / 2 == STW / 2;

	if (opcode == LMW) {
		instruction->clobbered = REGISTER_BIT(32) - REGISTER_BIT(operands.first);
	} else if (opcode < 56 || is_double) {
		set_transfer(instruction, loads, operands.base, offset, updates ? offset : 0);
		if (opcode < FIRST_FLOAT || is_double)
			transfer_register(instruction, operands.first, is_whole);
	}
}

static void decode(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	uint8_t opcode = field(bits, 26, 6), second = field(bits, 16, 5);
	struct operands operands = { field(bits, 21, 5), second, second ? second : NO_REGISTER };

	switch (opcode) {
	case 0:
		instruction->flow = FLOW_STOP;
		break;
	case 1: /* a prefix. The instruction that it extends may set any register. */
		instruction->size = 8;
		instruction->clobbered = ~(REGISTER_BIT(SP) | REGISTER_BIT(EXTRA_LINK));
		break;
	case 7:
	case 8:
	case 12:
	case 13: /* arithmetic with an immediate */
		clobber(instruction, operands.first);
		break;
	case 14: /* addi */
	case 15: /* addis */
		set_sum(instruction, operands.first, operands.base,
			(int64_t)signed_field(bits, 0, 16) * (opcode == 15 ? 0x10000 : 1));
		break;
	case 16:
		set_condition(bits, instruction);
		decode_branch(code, signed_field(bits, 0, 16) & ~3, instruction);
		break;
	case 17: /* sc; scv also uses the link register */
		instruction->flow = FLOW_SYSTEM_CALL;
		instruction->clobbered = bit(bits, 1) ? 0 : REGISTER_BIT(EXTRA_LINK);
		break;
	case 18:
		decode_branch(code, signed_field(bits, 0, 26) & ~3, instruction);
		break;
	case 19:
		decode_branch_to_register(bits, operands, instruction);
		break;
	case 31:
		decode_extended(bits, operands, instruction);
		break;
	default: {
		bool is_nop = opcode == 24 && operands.first == second && !(bits & 0xffff);

		if (opcode >= 32)
			decode_load_or_store(code, operands, instruction);
		else if (opcode >= 20 && !is_nop) /* rotations, and logic with an immediate */
			clobber(instruction, second);
	}
	}
}

const struct instruction_set powerpc_instructions = {
	.decode = decode,
	.has_byte_order_of_data = true,
	.alignment = 4,
	.system_call_register = 0,
	.exit_call = 1,
};
