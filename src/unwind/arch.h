/* What the unwinder needs to know about an architecture. It is data, so that any host can unwind
 * a recording from any other. */
#pragma once

#include "base/cursor.h"

/* Registers go by their DWARF numbers. Higher ones never hold what a stack walk needs. */
enum { REGISTER_COUNT = 32, NO_REGISTER = 0xff };

struct registers {
	uint64_t pc;
	uint64_t known; /* a bit for each of `values` */
	uint64_t values[REGISTER_COUNT];
};

struct code_inspector;

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t sp, fp;
	uint8_t result; /* of a system call; 0 on x86 */
	uint8_t pc; /* NO_REGISTER where DWARF has no number for it */
	uint8_t perf_pc;
	/* The DWARF number of each of perf's registers, or NO_REGISTER. */
	const uint8_t *from_perf;
	uint8_t perf_register_count;
	const struct code_inspector *inspector;
};

/* `machine` is as uname gives it. `abi` is a sample's PERF_SAMPLE_REGS_ABI_*, which tells a 32-bit
 * process on a 64-bit kernel. Both return NULL for an architecture that plumb cannot unwind. */
const struct arch *arch_of_machine(const char *machine, uint64_t abi);
const struct arch *arch_of_elf(uint16_t elf_machine);

/* The registers to ask the kernel for. */
uint64_t arch_perf_register_mask(const struct arch *arch);

/* Decodes a sample's registers. Fails if the pc or the stack pointer is not among them. */
bool arch_load_registers(const struct arch *arch, uint64_t mask, struct cursor values,
			 struct registers *registers);

static inline uint64_t arch_truncate(const struct arch *arch, uint64_t value)
{
	return arch->word_size == 8 ? value : (uint32_t)value;
}

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	if (number < REGISTER_COUNT) {
		registers->values[number] = value;
		registers->known |= UINT64_C(1) << number;
	}
}
