#include "unwind/arch/instruction.h"

enum { LINK = 1, SP = 2 };

/* Register 0 is always zero. */
static uint8_t register_at(uint32_t bits, unsigned lowest)
{
	uint8_t number = field(bits, lowest, 5);

	return number ? number : NO_REGISTER;
}

/* Immediates are scattered over an instruction. This moves one piece to its place. */
static int32_t piece(uint32_t bits, unsigned lowest, unsigned width, unsigned place)
{
	return wide_field(bits, lowest, width) << place;
}

static int32_t sign_piece(uint32_t bits, unsigned at, unsigned place)
{
	return bit(bits, at) ? -(1 << place) : 0;
}

static void move_one(struct instruction *instruction, bool loads, uint8_t number, uint8_t base,
		     int32_t offset, bool is_whole)
{
	set_transfer(instruction, loads, base, offset, 0);
	transfer_register(instruction, number, is_whole);
}

static void decode_full(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	uint8_t to = register_at(bits, 7), from = register_at(bits, 15),
		other = register_at(bits, 20);
	uint8_t variant = field(bits, 12, 3);
	int64_t upper = (int32_t)(bits & 0xfffff000);

	switch (field(bits, 0, 7)) {
	case 0x03: /* loads */
		move_one(instruction, true, to, from, signed_field(bits, 20, 12), variant == 3);
		return;
	case 0x23: /* stores */
		move_one(instruction, false, other, from,
			 32 * signed_field(bits, 25, 7) + field(bits, 7, 5), variant == 3);
		return;
	case 0x13: /* addi */
	case 0x1b: /* addiw, which compilers use to complete a constant */
		if (variant != 0)
			break;
		set_sum(instruction, to, from, signed_field(bits, 20, 12));
		return;
	case 0x33: /* add, sub */
		if ((bits & 0xbe007000) != 0)
			break;
		instruction->sum = (struct sum){ to, from, other, bit(bits, 30), 0 };
		return;
	case 0x37: /* lui */
		set_sum(instruction, to, NO_REGISTER, upper);
		return;
	case 0x17: /* auipc */
		set_sum(instruction, to, NO_REGISTER, (int64_t)(code.address + (uint64_t)upper));
		return;
	case 0x63:
		instruction->condition = CONDITION_OTHER;
		set_flow(instruction, FLOW_JUMP, code.address,
			 sign_piece(bits, 31, 12) + piece(bits, 7, 1, 11) + piece(bits, 25, 6, 5) +
				 piece(bits, 8, 4, 1));
		return;
	case 0x6f: /* jal. Helpers that save registers are called through another link register. */
		set_flow(instruction,
			 to == LINK	     ? FLOW_CALL
			 : to == NO_REGISTER ? FLOW_JUMP
					     : FLOW_STOP,
			 code.address,
			 sign_piece(bits, 31, 20) + piece(bits, 12, 8, 12) +
				 piece(bits, 20, 1, 11) + piece(bits, 21, 10, 1));
		return;
	case 0x67: /* jalr */
		if (to == LINK)
			instruction->flow = FLOW_CALL;
		else
			jump_to_register(instruction,
					 signed_field(bits, 20, 12) ? NO_REGISTER : from);
		return;
	case 0x73: /* ecall, ebreak, and reading of control registers */
		if (variant != 0)
			break;
		instruction->flow = bits == 0x73 ? FLOW_SYSTEM_CALL : FLOW_STOP;
		return;
	case 0x53: /* floating point: only comparisons, conversions and moves give an integer */
		if ((field(bits, 27, 5) & 0x13) == 0x10)
			break;
		return;
	case 0x07:
	case 0x0f:
	case 0x27:
	case 0x43:
	case 0x47:
	case 0x4b:
	case 0x4f: /* more, and fences */
		return;
	default:
		break;
	}
	clobber(instruction, to);
}

static void decode_short_register_group(uint32_t bits, struct instruction *instruction)
{
	uint8_t to = register_at(bits, 7), other = register_at(bits, 2);

	if (other != NO_REGISTER) /* c.add, c.mv */
		instruction->sum =
			(struct sum){ to, bit(bits, 12) ? to : NO_REGISTER, other, false, 0 };
	else if (to == NO_REGISTER)
		instruction->flow = FLOW_STOP;
	else if (bit(bits, 12))
		instruction->flow = FLOW_CALL;
	else
		jump_to_register(instruction, to);
}

static void decode_short(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	uint8_t to = register_at(bits, 7);
	uint8_t low_register = field(bits, 2, 3) + 8, high_register = field(bits, 7, 3) + 8;
	int32_t small = sign_piece(bits, 12, 5) + field(bits, 2, 5);

	/* In octal: the quadrant, then the operation. */
	switch (field(bits, 0, 2) << 3 | field(bits, 13, 3)) {
	case 000: /* c.addi4spn */
		set_sum(instruction, low_register, SP,
			piece(bits, 7, 4, 6) + piece(bits, 11, 2, 4) + piece(bits, 5, 1, 3) +
				piece(bits, 6, 1, 2));
		instruction->flow = (uint16_t)bits ? FLOW_ON : FLOW_STOP;
		break;
	case 002: /* c.lw */
	case 003: /* c.ld */
		move_one(instruction, true, low_register, high_register,
			 piece(bits, 5, 2, 6) + piece(bits, 10, 3, 3), bit(bits, 13));
		break;
	case 010: /* c.addi */
	case 011: /* c.addiw */
	case 012: /* c.li */
		set_sum(instruction, to, bit(bits, 14) ? NO_REGISTER : to, small);
		break;
	case 013: /* c.addi16sp, c.lui */
		if (to == SP)
			set_sum(instruction, SP, SP,
				sign_piece(bits, 12, 9) + piece(bits, 3, 2, 7) +
					piece(bits, 5, 1, 6) + piece(bits, 2, 1, 5) +
					piece(bits, 6, 1, 4));
		else
			set_sum(instruction, to, NO_REGISTER, small * 4096);
		break;
	case 014: /* arithmetic */
		clobber(instruction, high_register);
		break;
	case 015: /* c.j */
		set_flow(instruction, FLOW_JUMP, code.address,
			 sign_piece(bits, 12, 11) + piece(bits, 8, 1, 10) + piece(bits, 9, 2, 8) +
				 piece(bits, 6, 1, 7) + piece(bits, 7, 1, 6) +
				 piece(bits, 2, 1, 5) + piece(bits, 11, 1, 4) +
				 piece(bits, 3, 3, 1));
		break;
	case 016: /* c.beqz */
	case 017: /* c.bnez */
		instruction->condition = CONDITION_OTHER;
		set_flow(instruction, FLOW_JUMP, code.address,
			 sign_piece(bits, 12, 8) + piece(bits, 5, 2, 6) + piece(bits, 2, 1, 5) +
				 piece(bits, 10, 2, 3) + piece(bits, 3, 2, 1));
		break;
	case 020: /* c.slli */
	case 022: /* c.lwsp */
		clobber(instruction, to);
		break;
	case 023: /* c.ldsp */
		move_one(instruction, true, to, SP,
			 piece(bits, 2, 3, 6) + piece(bits, 12, 1, 5) + piece(bits, 5, 2, 3), true);
		break;
	case 024:
		decode_short_register_group(bits, instruction);
		break;
	case 027: /* c.sdsp */
		move_one(instruction, false, register_at(bits, 2), SP,
			 piece(bits, 7, 3, 6) + piece(bits, 10, 3, 3), true);
		break;
	default: /* other stores, and floating point */
		break;
	}
}

static void decode(struct encoding code, struct instruction *instruction)
{
	if (field(code.bits, 0, 2) == 3) {
		decode_full(code, instruction);
	} else {
		instruction->size = 2;
		decode_short(code, instruction);
	}
}

const struct instruction_set riscv_instructions = {
	.decode = decode,
	.alignment = 2,
	.system_call_register = 17,
	.exit_call = 93,
	.signal_layouts = { { 139, 304 } },
};
