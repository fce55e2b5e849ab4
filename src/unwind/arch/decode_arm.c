#include "unwind/arch/decode_arm.h"

static void set_indexed(uint32_t bits, bool loads, int32_t size, struct instruction *instruction)
{
	bool before = bit(bits, 24), writes_back = !before || bit(bits, 21);
	int32_t offset = bit(bits, 23) ? size : -size;
	uint8_t base = field(bits, 16, 4);

	if (size >= 0) {
		set_transfer(instruction, loads, base, before ? offset : 0,
			     writes_back ? offset : 0);
		return;
	}
	set_transfer(instruction, loads, NO_REGISTER, 0, 0);
	if (writes_back)
		clobber(instruction, base);
}

static void decode_multiply_or_odd_size(uint32_t bits, struct instruction *instruction)
{
	uint8_t size_code = field(bits, 5, 2), number = field(bits, 12, 4);
	bool is_pair = !bit(bits, 20) && size_code >= 2;
	int32_t size = bit(bits, 22) ? field(bits, 8, 4) << 4 | field(bits, 0, 4) : -1;

	if (size_code) {
		set_indexed(bits, bit(bits, 20) || size_code == 2, size, instruction);
		transfer_register(instruction, number, is_pair);
		if (is_pair)
			transfer_register(instruction, number | 1, true);
	} else if (bit(bits, 24)) { /* exclusive */
		arm_clobber_unless_pc(instruction, number);
		if (field(bits, 20, 4) == 0xb)
			arm_clobber_unless_pc(instruction, number | 1);
	} else {
		arm_clobber_unless_pc(instruction, field(bits, 16, 4));
		if (bit(bits, 23))
			arm_clobber_unless_pc(instruction, number);
	}
}

static void decode_miscellaneous(uint32_t bits, struct instruction *instruction)
{
	if ((bits & 0x0ffffff0) == 0x012fff10) /* bx */
		jump_to_register(instruction, field(bits, 0, 4));
	else if ((bits & 0x0ffffff0) == 0x012fff30) /* blx */
		instruction->flow = FLOW_CALL;
	else if ((bits & 0x0ff000f0) == 0x01200070) /* bkpt */
		instruction->flow = FLOW_STOP;
	else if ((bits & 0x0ff00000) == 0x03000000) /* movw */
		set_sum(instruction, field(bits, 12, 4), NO_REGISTER,
			field(bits, 16, 4) << 12 | wide_field(bits, 0, 12));
	else
		arm_clobber_unless_pc(instruction, field(bits, 12, 4));
	if ((bits & 0x02000090) == 0x80) /* multiplications of halves */
		arm_clobber_unless_pc(instruction, field(bits, 16, 4));
}

static void decode_arithmetic(struct encoding code, struct instruction *instruction)
{
	enum { SUB = 2, ADD = 4, FIRST_TEST = 8, LAST_TEST = 11, MOV = 13 };
	uint32_t bits = code.bits, byte = field(bits, 0, 8), turn = 2U * field(bits, 8, 4);
	uint8_t operation = field(bits, 21, 4), to = field(bits, 12, 4);
	struct sum sum = { to, operation == MOV ? NO_REGISTER : field(bits, 16, 4), NO_REGISTER,
			   operation == SUB, 0 };
	bool is_immediate = bit(bits, 25);

	if (operation >= FIRST_TEST && operation <= LAST_TEST)
		return;
	if ((operation != SUB && operation != ADD && operation != MOV) ||
	    (!is_immediate && field(bits, 4, 8))) {
		clobber(instruction, to);
		return;
	}
	if (is_immediate)
		sum.constant = (int64_t)(int32_t)(byte >> turn | byte << (-turn & 31)) *
			       (sum.subtracts ? -1 : 1);
	else
		sum.other = field(bits, 0, 4);
	if (sum.from == ARM_PC) {
		sum.from = NO_REGISTER;
		sum.constant += (int64_t)(uint32_t)(code.address + 8);
	}
	instruction->sum = sum;
}

static void decode_media(uint32_t bits, struct instruction *instruction)
{
	if ((bits & 0x0ff000f0) == 0x07f000f0) /* udf */
		instruction->flow = FLOW_STOP;
	arm_clobber_unless_pc(instruction, field(bits, 12, 4));
	if (field(bits, 23, 2) == 2) /* divisions, and more multiplications */
		arm_clobber_unless_pc(instruction, field(bits, 16, 4));
}

static void decode_conditional(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;

	if ((bits & 0x0ffff010) == 0x008ff000) { /* add pc, pc: into a table. Any case will do. */
		set_flow(instruction, FLOW_JUMP, code.address, 8);
	} else if ((bits & 0x0e000090) == 0x00000090) {
		decode_multiply_or_odd_size(bits, instruction);
	} else if ((bits & 0x0d900000) == 0x01000000) {
		decode_miscellaneous(bits, instruction);
	} else if ((bits & 0x0c000000) == 0x00000000) {
		decode_arithmetic(code, instruction);
	} else if ((bits & 0x0e000010) == 0x06000010) {
		decode_media(bits, instruction);
	} else if ((bits & 0x0c000000) == 0x04000000) { /* ldr, str */
		set_indexed(bits, bit(bits, 20), bit(bits, 25) ? -1 : wide_field(bits, 0, 12),
			    instruction);
		transfer_register(instruction, field(bits, 12, 4), !bit(bits, 22));
	} else if ((bits & 0x0e000000) == 0x08000000) {
		arm_decode_multiple(bits, instruction);
	} else if ((bits & 0x0e000000) == 0x0a000000) { /* b, bl */
		set_flow(instruction, bit(bits, 24) ? FLOW_CALL : FLOW_JUMP, code.address + 8,
			 4 * signed_field(bits, 0, 24));
	} else if ((bits & 0x0f000000) == 0x0f000000) {
		instruction->flow = FLOW_SYSTEM_CALL;
	} else {
		arm_decode_coprocessor(bits, instruction);
	}
}

static void decode_arm(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;

	if (field(bits, 28, 4) != 0xf) {
		instruction->condition = field(bits, 28, 4);
		decode_conditional(code, instruction);
	} else if ((bits & 0x0e000000) == 0x0a000000) { /* blx, into Thumb code */
		set_flow(instruction, FLOW_CALL, code.address + 8,
			 4 * signed_field(bits, 0, 24) + 2 * bit(bits, 24) + 1);
	} else if ((bits & 0x0f100000) == 0x04000000) {
		arm_decode_vector_transfer(bits, instruction);
	}
}

/* The pc is a register like any other, so that many kinds of instruction can jump. */
static void notice_jump(struct instruction *instruction)
{
	const struct transfer *transfer = &instruction->transfer;
	const struct sum *sum = &instruction->sum;
	bool loads_pc = transfer->loads && transfer->count &&
			transfer->registers[transfer->count - 1] == ARM_PC;
	bool copies = sum->from == NO_REGISTER && !sum->constant;

	if (sum->to == ARM_PC && copies)
		jump_to_register(instruction, sum->other);
	else if (loads_pc || sum->to == ARM_PC || instruction->clobbered & REGISTER_BIT(ARM_PC))
		jump_to_register(instruction, ARM_PC);
}

static void decode(struct encoding code, struct instruction *instruction)
{
	if (code.address & 1)
		thumb_decode(code, instruction);
	else
		decode_arm(code, instruction);
	notice_jump(instruction);
}

const struct instruction_set arm_instructions = {
	.decode = decode,
	.alignment = 2,
	.system_call_register = 7,
	.exit_call = 1,
	.signal_layouts = { { 119, 32 }, { 173, 160 } },
};
