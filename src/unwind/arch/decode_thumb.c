#include "unwind/arch/decode_arm.h"

static void decode_high_registers(struct encoding code, struct instruction *instruction)
{
	enum { ADD, CMP, MOV, BRANCH };
	uint32_t bits = code.bits;
	uint8_t to = (uint8_t)(bit(bits, 7) << 3 | field(bits, 0, 3)), other = field(bits, 3, 4);
	uint8_t operation = field(bits, 8, 2);

	if (operation == ADD || operation == MOV)
		instruction->sum =
			(struct sum){ to, operation == ADD ? to : NO_REGISTER, other, false, 0 };
	else if (operation == BRANCH && bit(bits, 7))
		instruction->flow = FLOW_CALL;
	else if (operation == BRANCH && other == ARM_PC) /* on in ARM code */
		set_flow(instruction, FLOW_JUMP, code.address & ~UINT64_C(3), 4);
	else if (operation == BRANCH)
		jump_to_register(instruction, other);
}

static void decode_short_miscellaneous(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits, list = field(bits, 0, 8);

	if ((bits & 0xff00) == 0xb000) {
		set_sum(instruction, ARM_SP, ARM_SP, field(bits, 0, 7) * (bit(bits, 7) ? -4 : 4));
	} else if ((bits & 0xf500) == 0xb100) { /* cbz, cbnz */
		instruction->condition = CONDITION_OTHER;
		set_flow(instruction, FLOW_JUMP, code.address + 4,
			 64 * bit(bits, 9) + 2 * field(bits, 3, 5));
	} else if ((bits & 0xf600) == 0xb400) { /* push, pop */
		bool pops = bit(bits, 11);

		list |= (uint32_t)bit(bits, 8) << (pops ? ARM_PC : ARM_LINK);
		arm_transfer_list(instruction, pops, ARM_SP, list, pops, !pops, true);
	} else if ((bits & 0xf700) == 0xb200) { /* extensions and reversals */
		clobber(instruction, field(bits, 0, 3));
	} else if ((bits & 0xff00) == 0xbe00) { /* bkpt */
		instruction->flow = FLOW_STOP;
	} else if ((bits & 0xff00) == 0xbf00 && field(bits, 0, 4)) {
		instruction->if_then = field(bits, 0, 8);
	}
}

static void decode_short_branch(struct encoding code, struct instruction *instruction)
{
	uint8_t condition = field(code.bits, 8, 4);

	if (condition == 0xf) {
		instruction->flow = FLOW_SYSTEM_CALL;
	} else if (condition == 0xe) {
		instruction->flow = FLOW_STOP;
	} else {
		instruction->condition = condition;
		set_flow(instruction, FLOW_JUMP, code.address + 4,
			 2 * signed_field(code.bits, 0, 8));
	}
}

static void decode_short_on_low_registers(uint32_t bits, struct instruction *instruction)
{
	uint8_t to = field(bits, 0, 3), test = field(bits, 6, 4);
	bool only_tests = (bits & 0xfc00) == 0x4000 && (test == 8 || test == 10 || test == 11);
	bool stores = bits >= 0x6000 ? !bit(bits, 11) : bits >= 0x5000 && bits < 0x5600;

	if ((bits & 0xfc00) == 0x1c00)
		set_sum(instruction, to, field(bits, 3, 3),
			field(bits, 6, 3) * (bit(bits, 9) ? -1 : 1));
	else if (!only_tests && !stores)
		clobber(instruction, to);
}

static void decode_short(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	uint8_t number = field(bits, 8, 3), byte = field(bits, 0, 8);
	bool loads = bit(bits, 11);

	if ((bits & 0xf800) == 0x2000) { /* movs */
		set_sum(instruction, number, NO_REGISTER, byte);
	} else if ((bits & 0xf000) == 0x3000) { /* adds, subs */
		set_sum(instruction, number, number, bit(bits, 11) ? -byte : byte);
	} else if ((bits & 0xfc00) == 0x4400) {
		decode_high_registers(code, instruction);
	} else if ((bits & 0xf800) == 0x4800 || (bits & 0xf800) == 0xa000) { /* from the pc */
		clobber(instruction, number);
	} else if ((bits & 0xf000) == 0x9000) {
		set_transfer(instruction, loads, ARM_SP, 4 * byte, 0);
		transfer_register(instruction, number, true);
	} else if ((bits & 0xf800) == 0xa800) {
		set_sum(instruction, number, ARM_SP, 4 * byte);
	} else if ((bits & 0xf000) == 0xb000) {
		decode_short_miscellaneous(code, instruction);
	} else if ((bits & 0xf000) == 0xc000) {
		arm_transfer_list(instruction, loads, number, byte, true, false, true);
	} else if ((bits & 0xf000) == 0xd000) {
		decode_short_branch(code, instruction);
	} else if ((bits & 0xf800) == 0xe000) {
		set_flow(instruction, FLOW_JUMP, code.address + 4, 2 * signed_field(bits, 0, 11));
	} else if ((bits & 0xf800) == 0x2800) {
		instruction->compared_with = byte;
	} else {
		decode_short_on_low_registers(bits, instruction);
	}
}

/* A result that names the pc goes only to the flags. */
static uint8_t result_at(uint32_t bits, unsigned lowest)
{
	return field(bits, lowest, 4) == ARM_PC ? NO_REGISTER : field(bits, lowest, 4);
}

static void decode_pair_or_table(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	int32_t offset = field(bits, 0, 8) * (bit(bits, 23) ? 4 : -4);
	bool before = bit(bits, 24), writes_back = bit(bits, 21), loads = bit(bits, 20);

	if (before || writes_back) { /* ldrd, strd */
		set_transfer(instruction, loads, field(bits, 16, 4), before ? offset : 0,
			     writes_back ? offset : 0);
		transfer_register(instruction, result_at(bits, 12), true);
		transfer_register(instruction, result_at(bits, 8), true);
	} else if ((bits & 0xffffffe0) == 0xe8dff000) { /* tbb, tbh */
		set_flow(instruction, FLOW_JUMP_THROUGH_TABLE, code.address, 4);
		instruction->entry_size = bit(bits, 4) ? 2 : 1;
	} else if ((bits & 0xfff0ffe0) == 0xe8d0f000) { /* the same, with the table elsewhere */
		jump_to_register(instruction, NO_REGISTER);
	} else if (loads) { /* exclusive */
		clobber(instruction, result_at(bits, 12));
		clobber(instruction, result_at(bits, 8));
	} else {
		clobber(instruction, result_at(bits, bit(bits, 23) ? 0 : 8));
	}
}

static int32_t expand_immediate(uint32_t twelve_bits)
{
	static const uint32_t repeats[] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	if (twelve_bits < 0x400)
		return (int32_t)(field(twelve_bits, 0, 8) * repeats[twelve_bits >> 8]);
	return (int32_t)((0x80U | field(twelve_bits, 0, 7)) << (32 - (twelve_bits >> 7)));
}

static void decode_arithmetic(uint32_t bits, struct instruction *instruction)
{
	enum { ORR = 2, ADD = 8, SUB = 13 };
	enum { ADDW = 0, MOVW = 4, SUBW = 10 };
	uint8_t to = result_at(bits, 8), from = field(bits, 16, 4), operation = field(bits, 21, 4);
	int32_t twelve_bits = bit(bits, 26) << 11 | field(bits, 12, 3) << 8 | field(bits, 0, 8);
	bool has_register = !bit(bits, 28), moves = operation == ORR && from == ARM_PC;
	struct sum sum = { to, moves ? NO_REGISTER : from, NO_REGISTER, operation == SUB, 0 };

	if ((bits & 0xfff0ff00) == 0xf1b00f00) {
		instruction->compared_with = field(bits, 0, 8);
	} else if (!has_register && bit(bits, 25)) {
		operation = field(bits, 20, 5);
		if (operation == ADDW || operation == SUBW)
			set_sum(instruction, to, from,
				operation == SUBW ? -twelve_bits : twelve_bits);
		else if (operation == MOVW)
			set_sum(instruction, to, NO_REGISTER, from << 12 | twelve_bits);
		else
			clobber(instruction, to);
	} else if ((operation != ADD && operation != SUB && !moves) ||
		   (has_register && bits & 0x70f0)) {
		clobber(instruction, to);
	} else {
		if (has_register)
			sum.other = field(bits, 0, 4);
		else
			sum.constant = (int64_t)expand_immediate((uint32_t)twelve_bits) *
				       (sum.subtracts ? -1 : 1);
		instruction->sum = sum;
	}
}

static void decode_long_branch(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	bool backwards = bit(bits, 26), links = bit(bits, 14), stays_in_thumb = bit(bits, 12);
	int32_t low = 2 * wide_field(bits, 0, 11);

	if (links || stays_in_thumb) {
		int32_t distance = -(backwards << 24) + ((bit(bits, 13) == backwards) << 23) +
				   ((bit(bits, 11) == backwards) << 22) +
				   (wide_field(bits, 16, 10) << 12) + low;

		set_flow(instruction, links ? FLOW_CALL : FLOW_JUMP,
			 (code.address + 4) & (stays_in_thumb ? UINT64_MAX : ~UINT64_C(3)),
			 distance);
	} else if (field(bits, 22, 4) < CONDITION_ALWAYS) {
		instruction->condition = field(bits, 22, 4);
		set_flow(instruction, FLOW_JUMP, code.address + 4,
			 -(backwards << 20) + (bit(bits, 11) << 19) + (bit(bits, 13) << 18) +
				 (field(bits, 16, 6) << 12) + low);
	} else if ((bits & 0xfff00000) == 0xf7f00000) { /* udf */
		instruction->flow = FLOW_STOP;
	} else if ((bits & 0xffe00000) == 0xf3e00000) { /* mrs */
		clobber(instruction, result_at(bits, 8));
	}
}

static void decode_single(uint32_t bits, struct instruction *instruction)
{
	uint8_t base = field(bits, 16, 4);
	int32_t offset = field(bits, 0, 8) * (bit(bits, 9) ? 1 : -1);
	bool loads = bit(bits, 20), is_whole = field(bits, 21, 2) == 2;

	if (bit(bits, 23))
		set_transfer(instruction, loads, base, wide_field(bits, 0, 12), 0);
	else if (bit(bits, 11) && base != ARM_PC)
		set_transfer(instruction, loads, base, bit(bits, 10) ? offset : 0,
			     bit(bits, 8) ? offset : 0);
	else
		set_transfer(instruction, loads, NO_REGISTER, 0, 0);
	/* A byte that is loaded into the pc is a prefetch. */
	transfer_register(instruction, is_whole ? field(bits, 12, 4) : result_at(bits, 12),
			  is_whole);
}

static void decode_long(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;

	if ((bits & 0xfe400000) == 0xe8000000) {
		arm_decode_multiple(bits, instruction);
	} else if ((bits & 0xfe400000) == 0xe8400000) {
		decode_pair_or_table(code, instruction);
	} else if ((bits & 0xfe000000) == 0xea000000 || (bits & 0xf8008000) == 0xf0000000) {
		decode_arithmetic(bits, instruction);
	} else if ((bits & 0xec000000) == 0xec000000) {
		arm_decode_coprocessor(bits, instruction);
	} else if ((bits & 0xf8000000) == 0xf0000000) {
		decode_long_branch(code, instruction);
	} else if ((bits & 0xff100000) == 0xf9000000) {
		arm_decode_vector_transfer(bits, instruction);
	} else if ((bits & 0xfe000000) == 0xf8000000) {
		decode_single(bits, instruction);
	} else { /* shifts and multiplications, some with a second result */
		clobber(instruction, result_at(bits, 8));
		if ((bits & 0xff800000) == 0xfb800000)
			clobber(instruction, result_at(bits, 12));
	}
}

void thumb_decode(struct encoding code, struct instruction *instruction)
{
	uint32_t first = code.bits & 0xffff;

	if (first < 0xe800) {
		instruction->size = 2;
		code.bits = first;
		decode_short(code, instruction);
	} else {
		code.bits = first << 16 | code.bits >> 16;
		decode_long(code, instruction);
	}
}
