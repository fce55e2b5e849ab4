#include "unwind/arch/instruction.h"

enum { LINK = 30, SP = 31 };

/* Where 31 does not mean sp, it means zero. */
static uint8_t not_sp(uint8_t number)
{
	return number == SP ? NO_REGISTER : number;
}

static void decode_branch_to_register(uint32_t bits, struct instruction *instruction)
{
	switch (field(bits, 21, 3)) {
	case 0: /* br */
		jump_to_register(instruction, not_sp(field(bits, 5, 5)));
		break;
	case 1: /* blr */
		instruction->flow = FLOW_CALL;
		break;
	case 2: /* ret; retaa and retab name no register */
		jump_to_register(instruction, bit(bits, 11) ? LINK : not_sp(field(bits, 5, 5)));
		break;
	default:
		instruction->flow = FLOW_STOP;
	}
}

static void decode_control(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;

	if ((bits & 0x7c000000) == 0x14000000) { /* b, bl */
		set_flow(instruction, bit(bits, 31) ? FLOW_CALL : FLOW_JUMP, code.address,
			 4 * signed_field(bits, 0, 26));
	} else if ((bits & 0xff000000) == 0x54000000 || (bits & 0x7c000000) == 0x34000000) {
		bool tests_a_bit = (bits & 0x7e000000) == 0x36000000;

		instruction->condition = CONDITION_OTHER;
		set_flow(instruction, FLOW_JUMP, code.address,
			 4 * signed_field(bits, 5, tests_a_bit ? 14 : 19));
	} else if ((bits & 0xfe000000) == 0xd6000000) {
		decode_branch_to_register(bits, instruction);
	} else if ((bits & 0xffe0001f) == 0xd4000001) {
		instruction->flow = FLOW_SYSTEM_CALL;
	} else if ((bits & 0xffc00000) != 0xd5000000) {
		instruction->flow = FLOW_STOP;
	} else if (bit(bits, 21)) { /* mrs. The others are hints, those that sign x30 among them. */
		clobber(instruction, not_sp(field(bits, 0, 5)));
	}
}

static void decode_with_immediate(struct encoding code, struct instruction *instruction)
{
	uint32_t bits = code.bits;
	uint8_t to = field(bits, 0, 5);
	bool is_addition = (bits & 0x1f000000) == 0x11000000;
	bool is_logical = (bits & 0x1f800000) == 0x12000000;
	bool may_set_sp = is_addition ? !bit(bits, 29) : is_logical && field(bits, 29, 2) != 3;

	if ((bits & 0xbf800000) == 0x91000000) { /* add, sub */
		int64_t amount = wide_field(bits, 10, 12) << 12 * bit(bits, 22);

		set_sum(instruction, to, field(bits, 5, 5), bit(bits, 30) ? -amount : amount);
	} else if ((bits & 0x9f000000) == 0x90000000) { /* adrp */
		int64_t pages = 4 * signed_field(bits, 5, 19) + field(bits, 29, 2);

		set_sum(instruction, not_sp(to), NO_REGISTER,
			(int64_t)((code.address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096)));
	} else if ((bits & 0x7fe00000) == 0x52800000) { /* movz */
		set_sum(instruction, not_sp(to), NO_REGISTER, wide_field(bits, 5, 16));
	} else {
		clobber(instruction, may_set_sp ? to : not_sp(to));
	}
}

static void decode_with_registers(uint32_t bits, struct instruction *instruction)
{
	uint8_t to = field(bits, 0, 5), other = not_sp(field(bits, 16, 5));
	bool may_set_sp = (bits & 0x3f200000) == 0x0b200000;
	bool only_compares = (bits & 0x1fe00000) == 0x1a400000;

	if ((bits & 0xbfe0fc00) == 0x8b206000) /* add, sub, in the form that can name sp */
		instruction->sum = (struct sum){ to, field(bits, 5, 5), other, bit(bits, 30), 0 };
	else if ((bits & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		set_sum(instruction, not_sp(to), other, 0);
	else if (!only_compares)
		clobber(instruction, may_set_sp ? to : not_sp(to));
}

enum indexing { INDEXED_AFTER = 1, INDEXED_BEFORE = 3 };

static void set_indexed(struct instruction *instruction, bool loads, uint8_t base, int32_t offset,
			enum indexing indexing)
{
	set_transfer(instruction, loads, base, indexing == INDEXED_AFTER ? 0 : offset,
		     indexing == INDEXED_AFTER || indexing == INDEXED_BEFORE ? offset : 0);
}

static void decode_pair(uint32_t bits, struct instruction *instruction)
{
	uint8_t size_code = field(bits, 30, 2);
	bool is_vector = bit(bits, 26), is_whole = size_code == 2;
	int32_t size = is_vector ? 4 << size_code : is_whole ? 8 : 4;

	set_indexed(instruction, bit(bits, 22), field(bits, 5, 5), size * signed_field(bits, 15, 7),
		    field(bits, 23, 2));
	if (!is_vector) {
		transfer_register(instruction, not_sp(field(bits, 0, 5)), is_whole);
		transfer_register(instruction, not_sp(field(bits, 10, 5)), is_whole);
	}
}

static void decode_single(uint32_t bits, struct instruction *instruction)
{
	uint8_t base = field(bits, 5, 5), operation = field(bits, 22, 2);
	bool is_whole = field(bits, 30, 2) == 3;
	bool only_prefetches = is_whole && operation == 2;

	if (bit(bits, 24))
		set_transfer(instruction, operation, base,
			     wide_field(bits, 10, 12) << field(bits, 30, 2), 0);
	else
		set_indexed(instruction, operation, base, signed_field(bits, 12, 9),
			    field(bits, 10, 2));
	if (!bit(bits, 26) && !only_prefetches)
		transfer_register(instruction, not_sp(field(bits, 0, 5)), is_whole);
}

static void decode_load_or_store(uint32_t bits, struct instruction *instruction)
{
	bool stores_by_register = (bits & 0x3be00c00) == 0x38200800;

	if ((bits & 0x3a000000) == 0x28000000) {
		decode_pair(bits, instruction);
	} else if ((bits & 0x3b000000) == 0x39000000 || (bits & 0x3b200000) == 0x38000000) {
		decode_single(bits, instruction);
	} else if ((bits & 0xbe800000) == 0x0c800000) { /* several vectors, moving the base */
		clobber(instruction, field(bits, 5, 5));
	} else if (!bit(bits, 26) && !stores_by_register) {
		clobber(instruction, not_sp(field(bits, 0, 5)));
		if ((bits & 0x3f000000) == 0x08000000) { /* exclusive */
			clobber(instruction, not_sp(field(bits, 10, 5)));
			clobber(instruction, not_sp(field(bits, 16, 5)));
		}
	}
}

static void decode_vector(uint32_t bits, struct instruction *instruction)
{
	uint8_t conversion = field(bits, 16, 3);
	bool converts = (bits & 0x5f20fc00) == 0x1e200000 || (bits & 0x5f200000) == 0x1e000000;
	bool gives_a_float = conversion == 2 || conversion == 3 || conversion == 7;
	bool extracts_a_lane = (bits & 0xbfe0ec00) == 0x0e002c00;

	if ((converts && !gives_a_float) || extracts_a_lane)
		clobber(instruction, not_sp(field(bits, 0, 5)));
}

static void decode_scalable(uint32_t bits, struct instruction *instruction)
{
	bool counts_elements = (bits & 0xff20e000) == 0x0420e000;

	if ((bits & 0xff20f000) == 0x04205000) /* addvl, addpl */
		clobber(instruction, field(bits, 0, 5));
	else if (counts_elements)
		clobber(instruction, not_sp(field(bits, 0, 5)));
}

static void decode(struct encoding code, struct instruction *instruction)
{
	uint8_t group = field(code.bits, 25, 4);

	if ((group & 0xe) == 0x8)
		decode_with_immediate(code, instruction);
	else if ((group & 0xe) == 0xa)
		decode_control(code, instruction);
	else if ((group & 0x5) == 0x4)
		decode_load_or_store(code.bits, instruction);
	else if ((group & 0x7) == 0x5)
		decode_with_registers(code.bits, instruction);
	else if ((group & 0x7) == 0x7)
		decode_vector(code.bits, instruction);
	else if (group == 0x2)
		decode_scalable(code.bits, instruction);
	else
		instruction->flow = FLOW_STOP;
}

const struct instruction_set arm64_instructions = {
	.decode = decode,
	.alignment = 4,
	.system_call_register = 8,
	.exit_call = 93,
	.signal_layouts = { { 139, 312 } },
};
