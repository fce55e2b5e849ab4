/* Instructions, decoded only as far as a stack walk needs: where control goes, and what becomes of
 * the registers. A decoder may call more registers clobbered than are, but never fewer. */
#pragma once

#include "unwind/arch/arch.h"

enum flow {
	FLOW_ON,
	FLOW_JUMP, /* to `target` */
	FLOW_JUMP_TO_REGISTER, /* which may be a return */
	FLOW_JUMP_THROUGH_TABLE, /* Thumb's: `target` is the table, of `entry_size` bytes an entry
				  */
	FLOW_CALL, /* of `target`, or 0 if a register has it */
	FLOW_SYSTEM_CALL,
	FLOW_STOP, /* a trap, or not an instruction */
};

/* ARM's conditions, 0 to 13, come in pairs that differ in the lowest bit. */
enum { CONDITION_ALWAYS = 14, CONDITION_OTHER = 15 };

enum { MOST_TRANSFERRED = 16, MOST_SIGNAL_LAYOUTS = 2 };

/* to = from + constant, plus or minus `other`. A register may be NO_REGISTER. */
struct sum {
	uint8_t to, from, other;
	bool subtracts;
	int64_t constant;
};

/* Whole registers are loaded from or stored to consecutive words at base + offset. Then
 * `writeback` is added to the base. */
struct transfer {
	uint8_t base;
	bool loads;
	uint8_t count;
	uint8_t registers[MOST_TRANSFERRED]; /* NO_REGISTER skips a word */
	int32_t offset, writeback;
};

struct instruction {
	uint8_t size;
	uint8_t condition;
	uint8_t if_then; /* Thumb: the operand of an IT, which sets conditions for the next ones */
	enum flow flow;
	uint8_t jump_register, entry_size;
	uint8_t compared_with; /* Thumb: the constant in a comparison, if it is that small */
	uint64_t target;
	bool is_tail_call; /* x86: a jump to a register or memory that is sure to be one */
	uint16_t released; /* x86: the bytes of arguments that a return takes off the stack */
	struct sum sum;
	struct transfer transfer;
	uint64_t clobbered;
};

/* Four bytes of code, as a number in the byte order of instructions. On ARM, the lowest bit of an
 * address is set in Thumb code, here and in `target`. */
struct encoding {
	const struct arch *arch;
	uint64_t address;
	uint32_t bits;
};

/* Where the kernel saves the interrupted registers, for one way to return from a handler. */
struct signal_layout {
	uint16_t system_call;
	uint16_t offset; /* from sp to registers in perf's order */
};

struct instruction_set {
	/* Gets an instruction that does nothing and is four bytes long, and changes it to suit. */
	void (*decode)(struct encoding code, struct instruction *instruction);
	bool has_byte_order_of_data; /* else instructions are little-endian */
	uint8_t alignment;
	uint8_t system_call_register;
	uint16_t exit_call;
	/* None, where the vDSO has a table for them. */
	struct signal_layout signal_layouts[MOST_SIGNAL_LAYOUTS];
};

extern const struct instruction_set arm_instructions, arm64_instructions, powerpc_instructions,
	riscv_instructions;

/* As their `decode`, for instructions of any length. */
void x86_decode(const struct arch *arch, uint64_t address, struct cursor bytes,
		struct instruction *instruction);

/* The rest is for the decoders. */

static inline uint8_t field(uint32_t bits, unsigned lowest, unsigned width)
{
	return (uint8_t)(bits >> lowest & ((1U << width) - 1));
}

static inline int32_t wide_field(uint32_t bits, unsigned lowest, unsigned width)
{
	return (int32_t)(bits >> lowest & ((1U << width) - 1));
}

static inline int32_t signed_field(uint32_t bits, unsigned lowest, unsigned width)
{
	return (int32_t)(bits << (32 - lowest - width)) >> (32 - width);
}

static inline bool bit(uint32_t bits, unsigned number)
{
	return bits >> number & 1;
}

static inline void clobber(struct instruction *instruction, uint8_t number)
{
	if (number < REGISTER_COUNT)
		instruction->clobbered |= REGISTER_BIT(number);
}

static inline void set_sum(struct instruction *instruction, uint8_t to, uint8_t from,
			   int64_t constant)
{
	instruction->sum = (struct sum){ to, from, NO_REGISTER, false, constant };
}

static inline void set_flow(struct instruction *instruction, enum flow flow, uint64_t from,
			    int64_t distance)
{
	instruction->flow = flow;
	instruction->target = from + (uint64_t)distance;
}

static inline void jump_to_register(struct instruction *instruction, uint8_t number)
{
	instruction->flow = FLOW_JUMP_TO_REGISTER;
	instruction->jump_register = number;
}

static inline void set_transfer(struct instruction *instruction, bool loads, uint8_t base,
				int32_t offset, int32_t writeback)
{
	instruction->transfer = (struct transfer){
		.base = base, .loads = loads, .offset = offset, .writeback = writeback
	};
}

/* Adds a register to the transfer. What is loaded as less than a word is only clobbered. */
static inline void transfer_register(struct instruction *instruction, uint8_t number, bool is_whole)
{
	struct transfer *transfer = &instruction->transfer;

	if (is_whole)
		transfer->registers[transfer->count++] = number;
	else if (transfer->loads)
		clobber(instruction, number);
}
