/* What the unwinder needs to know about an architecture. It is data, so that any host can unwind
 * a recording from any other. */
#pragma once

#include "base/cursor.h"

/* Registers go by their DWARF numbers. Of the higher ones, a stack walk needs at most three. */
enum {
	NUMBERED_REGISTERS = 32,
	EXTRA_LINK = NUMBERED_REGISTERS,
	EXTRA_PC,
	EXTRA_VG,
	REGISTER_COUNT,
	NO_REGISTER = 0xff,
};

/* The length of SVE's vectors, which frames that hold them depend on. DWARF and perf agree. */
enum { ARM64_VG = 46 };

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

struct registers {
	uint64_t pc;
	uint64_t known; /* a bit for each of `values` */
	uint64_t values[REGISTER_COUNT];
};

/* What the kernel follows when it is asked for a chain of frame pointers. */
enum chain_kind {
	CHAIN_OF_FRAME_BASES, /* tables place the frame by fp in functions that keep one */
	CHAIN_OF_RECORDS, /* fp leads to a saved fp and return address, anywhere in the frame */
	CHAIN_OF_APCS_FRAMES, /* which also hold the caller's sp */
	CHAIN_OF_STACK_POINTERS, /* every frame starts with its caller's sp */
};

enum arm_mode { MODE_UNCLEAR, MODE_ARM, MODE_THUMB };

struct instruction_set;

struct arch {
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t sp, fp, pc;
	uint8_t link; /* where a call leaves its return address; NO_REGISTER if on the stack */
	uint8_t result; /* of a system call */
	uint64_t preserved; /* the registers that a call does not change */
	uint8_t red_zone; /* how many bytes below sp no signal handler overwrites */
	bool has_thumb; /* the lowest bit of a code address chooses the instruction set */
	bool signs_return_addresses; /* in the bits above those of any address */
	enum chain_kind chain;
	int8_t record_offset; /* in a chain of records, where each is from its fp */
	uint8_t link_slot; /* in a chain of stack pointers, how far above each one it is saved */

	uint64_t perf_mask; /* the registers to ask the kernel for */
	uint64_t extended_perf_mask; /* more, which only the counters of some CPUs give */
	const uint8_t *from_perf; /* for each of perf's registers, ours or NO_REGISTER */
	uint8_t perf_register_count;

	const struct instruction_set *instructions; /* of those with a link register */
};

/* `machine` is as uname gives it. `abi` is a sample's PERF_SAMPLE_REGS_ABI_*, which tells a 32-bit
 * process on a 64-bit kernel. Both return NULL for an architecture that plumb cannot unwind. */
const struct arch *arch_of_machine(const char *machine, uint64_t abi);
const struct arch *arch_of_elf(uint16_t elf_machine);

/* Decodes those of a sample's registers that it has. Fails if the pc or the stack pointer is not
 * among them. */
bool arch_load_registers(const struct arch *arch, uint64_t mask, struct cursor values,
			 struct registers *registers);

/* The bits of a return address that say where it leads, if all code lies below `end_of_code`. */
uint64_t arch_address_mask(const struct arch *arch, uint64_t end_of_code);

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->link != NO_REGISTER;
}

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
		registers->known |= REGISTER_BIT(number);
	}
}
