/* Splits an x86 instruction into its fields. */
#pragma once

#include "base/cursor.h"

enum { X86_LONGEST_INSTRUCTION = 15 };

/* An opcode is its last byte, plus one of these for the bytes before that. */
enum { MAP_0F = 0x100, MAP_0F38 = 0x200, MAP_0F3A = 0x300 };

enum { X86_NO_BASE = 0xff, X86_BASE_IS_PC = 0xfe };

/* Registers have the numbers that instructions give them, which are not DWARF's. */
struct x86_encoding {
	unsigned opcode;
	uint8_t size, operand_size;
	uint8_t prefix; /* the one that chooses among vector instructions, or 0 */
	bool has_rex, has_vex;
	uint8_t vex_register;
	uint8_t reg; /* or the rest of the opcode */
	uint8_t rm; /* the other register, or the base of the operand in memory */
	bool is_in_memory;
	bool is_indexed; /* the address is more than the base and the displacement */
	int64_t displacement, immediate;
};

/* Fails if the bytes end too soon, or have a form that it does not know. */
bool x86_split(struct cursor bytes, bool is_64_bit, struct x86_encoding *encoding);
