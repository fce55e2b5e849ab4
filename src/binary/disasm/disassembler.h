/* Machine code as text, for x86, ARM and Thumb, arm64 and PowerPC on any host. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <gelf.h>

struct code_style {
	const GElf_Ehdr *file;
	bool is_thumb;
	bool is_intel; /* and not in AT&T's syntax, on x86 */
};

enum control { GOES_ON, CALLS, JUMPS, RETURNS };

/* Its text lasts until the next is decoded. */
struct decoded_instruction {
	const char *mnemonic, *operands;
	uint32_t size;
	enum control control;
	bool has_target;
	uint64_t target; /* of a call or a jump */
};

struct disassembler;

struct disassembler *disassembler_new(void);

/* Fails if it cannot decode such code at all. */
bool disassembler_choose(struct disassembler *disassembler, struct code_style style,
			 struct error *error);

/* Decodes the instruction that `code` starts with, if it knows that one. */
bool disassembler_decode(struct disassembler *disassembler, struct cursor code, uint64_t address,
			 struct decoded_instruction *decoded);

void disassembler_free(struct disassembler *disassembler);
