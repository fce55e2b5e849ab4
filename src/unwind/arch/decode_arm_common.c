#include "unwind/arch/decode_arm.h"

void arm_transfer_list(struct instruction *instruction, bool loads, uint8_t base, uint32_t list,
		       bool up, bool before, bool writes_back)
{
	int32_t size = 4 * __builtin_popcount(list);
	int32_t offset = up ? 4 * before : 4 * !before - size;

	set_transfer(instruction, loads, base, offset, !writes_back ? 0 : up ? size : -size);
	for (unsigned number = 0; number <= ARM_PC; number++)
		if (bit(list, number))
			transfer_register(instruction, (uint8_t)number, true);
}

void arm_decode_multiple(uint32_t bits, struct instruction *instruction)
{
	arm_transfer_list(instruction, bit(bits, 20), field(bits, 16, 4), bits & 0xffff,
			  bit(bits, 23), bit(bits, 24), bit(bits, 21));
}

/* Where the pc cannot be a result, its number stands for the flags or for no register. */
void arm_clobber_unless_pc(struct instruction *instruction, uint8_t number)
{
	if (number != ARM_PC)
		clobber(instruction, number);
}

void arm_decode_coprocessor(uint32_t bits, struct instruction *instruction)
{
	int32_t size = 4 * field(bits, 0, 8);

	if ((bits & 0x0ff00000) == 0x0c500000) { /* to two registers */
		arm_clobber_unless_pc(instruction, field(bits, 12, 4));
		arm_clobber_unless_pc(instruction, field(bits, 16, 4));
	} else if ((bits & 0x0e200000) == 0x0c200000) { /* vpush, vpop and the like */
		set_transfer(instruction, false, field(bits, 16, 4), 0,
			     bit(bits, 23) ? size : -size);
	} else if ((bits & 0x0f100010) == 0x0e100010) { /* to one register */
		arm_clobber_unless_pc(instruction, field(bits, 12, 4));
	}
}

void arm_decode_vector_transfer(uint32_t bits, struct instruction *instruction)
{
	if (field(bits, 0, 4) != ARM_PC)
		arm_clobber_unless_pc(instruction, field(bits, 16, 4));
}

/* An offset of -1 is one that a register has. */
