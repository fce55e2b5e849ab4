/* What the decoders of ARM and Thumb share. A long Thumb instruction has its first half in the high
 * bits, which puts these fields where ARM has them. */
#pragma once

#include "unwind/arch/instruction.h"

enum { ARM_SP = 13, ARM_LINK = 14, ARM_PC = 15 };

void thumb_decode(struct encoding code, struct instruction *instruction);

/* push, pop, ldm and stm. `before` says that the base moves before each word. */
void arm_transfer_list(struct instruction *instruction, bool loads, uint8_t base, uint32_t list,
		       bool up, bool before, bool writes_back);
void arm_decode_multiple(uint32_t bits, struct instruction *instruction);
void arm_clobber_unless_pc(struct instruction *instruction, uint8_t number);
/* Floating point and vectors. */
void arm_decode_coprocessor(uint32_t bits, struct instruction *instruction);
void arm_decode_vector_transfer(uint32_t bits, struct instruction *instruction);
