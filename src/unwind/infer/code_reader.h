/* Decodes the instructions of one binary, in any order. */
#pragma once

#include "base/map.h"
#include "unwind/arch/instruction.h"

enum { CODE_BLOCK = 1024, CODE_BLOCKS_KEPT = 16, CODE_ALLOWANCE = 200000 };

/* Set `arch`, `data_is_big_endian`, `context` and `read`, and leave the rest as zeroes. */

struct code_reader {
	const struct arch *arch;
	bool data_is_big_endian;
	void *context;
	/* Copies up to `size` bytes of code, and returns how many. */
	size_t (*read)(void *context, uint64_t address, uint8_t *bytes, size_t size);

	/* How many more instructions it decodes before all are FLOW_STOP. Code can be made to have
	 * any number of paths. */
	size_t allowance;
	struct code_block *blocks;
	struct map constants; /* arm_layout.c's */
};

/* Starts on a new question. */
static inline void code_reader_allow(struct code_reader *reader)
{
	reader->allowance = CODE_ALLOWANCE;
}

/* For code that may have changed since it was read. */
void code_reader_forget(struct code_reader *reader);

void code_reader_free(struct code_reader *reader);

/* Gives FLOW_STOP where there is no code. On ARM, an odd address is one of Thumb code. */
struct instruction code_reader_decode(struct code_reader *reader, uint64_t address);

/* How far apart instructions can start, near `address`. */
static inline uint64_t code_reader_step(const struct code_reader *reader, uint64_t address)
{
	return reader->arch->has_thumb && !(address & 1) ? 4
							 : reader->arch->instructions->alignment;
}

/* A number of 1 or 2 bytes among the code, or 0. */
uint16_t code_reader_number(struct code_reader *reader, uint64_t address, size_t size);

/* The four bytes at `address`, in the byte order of instructions, or 0. */
uint32_t code_reader_bits(struct code_reader *reader, uint64_t address);
