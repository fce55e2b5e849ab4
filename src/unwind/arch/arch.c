#include "unwind/arch/arch.h"

#include "base/text.h"
#include "unwind/arch/instruction.h"

#include <elf.h>
#include <linux/perf_event.h>

#define NONE NO_REGISTER
#define FROM_TO(first, last) (REGISTER_BIT((last) + 1) - REGISTER_BIT(first))
#define EIGHT_FROM(n) n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define EIGHT_UNUSED NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE
#define PERF_REGISTERS(table) .from_perf = (table), .perf_register_count = sizeof(table)

/* ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8...r15 */
static const uint8_t x86_64_from_perf[] = {
	0, 3, 2, 1, 4, 5, 6, 7, 16, NONE, NONE, NONE, NONE, NONE, NONE, NONE, EIGHT_FROM(8),
};
static const uint8_t i386_from_perf[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };
/* r0...r15. An arm64 kernel gives them as x0...x14, and the pc in its own place. */
static const uint8_t arm_from_perf[] = {
	EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_UNUSED, EIGHT_UNUSED, 15,
};
/* x0...x30 sp pc, and at 46 vg */
static const uint8_t arm64_from_perf[] = {
	EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24), EXTRA_PC, EIGHT_UNUSED,
	NONE,	       NONE,	      NONE,	      NONE,	      NONE,	EXTRA_VG,
};
/* r0...r31 nip msr orig_r3 ctr link */
static const uint8_t powerpc_from_perf[] = {
	EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24), EXTRA_PC,
	NONE,	       NONE,	      NONE,	      EXTRA_LINK,
};
/* pc x1...x31 */
static const uint8_t riscv_from_perf[] = {
	EXTRA_PC, 1, 2, 3, 4, 5, 6, 7, EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24),
};

static const struct arch x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.link = NO_REGISTER,
	.preserved = REGISTER_BIT(3) | FROM_TO(6, 7) | FROM_TO(12, 15),
	.red_zone = 128,
	.perf_mask = FROM_TO(0, 8) | FROM_TO(16, 23),
	PERF_REGISTERS(x86_64_from_perf),
};

static const struct arch x86_32 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.link = NO_REGISTER,
	.preserved = FROM_TO(3, 7),
	.perf_mask = FROM_TO(0, 8),
	PERF_REGISTERS(i386_from_perf),
};

static const struct arch arm = {
	.elf_machine = EM_ARM,
	.word_size = 4,
	.sp = 13,
	.fp = 7, /* Thumb's. Frames that are based on r11 take the slower way. */
	.pc = 15,
	.link = 14,
	.preserved = FROM_TO(4, 11) | REGISTER_BIT(13),
	.has_thumb = true,
	.chain = CHAIN_OF_APCS_FRAMES,
	.perf_mask = FROM_TO(0, 15),
	PERF_REGISTERS(arm_from_perf),
	.instructions = &arm_instructions,
};

static const struct arch arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.sp = 31,
	.fp = 29,
	.pc = EXTRA_PC,
	.link = 30,
	.preserved = FROM_TO(19, 29) | REGISTER_BIT(31),
	.signs_return_addresses = true,
	.chain = CHAIN_OF_RECORDS,
	.perf_mask = FROM_TO(0, 32),
	.extended_perf_mask = REGISTER_BIT(ARM64_VG),
	PERF_REGISTERS(arm64_from_perf),
	.instructions = &arm64_instructions,
};

#define POWERPC                                                                                    \
	.sp = 1, .fp = 31, .pc = EXTRA_PC, .link = EXTRA_LINK, .result = 3,                        \
	.preserved = REGISTER_BIT(1) | FROM_TO(14, 31), .chain = CHAIN_OF_STACK_POINTERS,          \
	.perf_mask = FROM_TO(0, 32) | REGISTER_BIT(36), PERF_REGISTERS(powerpc_from_perf),         \
	.instructions = &powerpc_instructions

static const struct arch powerpc32 = {
	.elf_machine = EM_PPC,
	.word_size = 4,
	.link_slot = 4,
	POWERPC,
};

static const struct arch powerpc64 = {
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.link_slot = 16,
	POWERPC,
};

static const struct arch riscv64 = {
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.sp = 2,
	.fp = 8,
	.pc = EXTRA_PC,
	.link = 1,
	.result = 10,
	.preserved = REGISTER_BIT(2) | FROM_TO(8, 9) | FROM_TO(18, 27),
	.chain = CHAIN_OF_RECORDS,
	.record_offset = -16,
	.perf_mask = FROM_TO(0, 31),
	PERF_REGISTERS(riscv_from_perf),
	.instructions = &riscv_instructions,
};

/* The first whose name starts the machine's is the one. */
static const struct {
	const char *name;
	const struct arch *wide, *narrow;
} machines[] = {
	{ "x86_64", &x86_64, &x86_32 },	     { "i386", &x86_32, &x86_32 },
	{ "i486", &x86_32, &x86_32 },	     { "i586", &x86_32, &x86_32 },
	{ "i686", &x86_32, &x86_32 },	     { "aarch64", &arm64, &arm },
	{ "arm64", &arm64, &arm },	     { "arm", &arm, &arm },
	{ "ppc64", &powerpc64, &powerpc32 }, { "ppc", &powerpc32, &powerpc32 },
	{ "riscv64", &riscv64, NULL },
};

const struct arch *arch_of_machine(const char *machine, uint64_t abi)
{
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (text_starts_with(machine, machines[i].name))
			return abi == PERF_SAMPLE_REGS_ABI_64 ? machines[i].wide
							      : machines[i].narrow;
	return NULL;
}

const struct arch *arch_of_elf(uint16_t elf_machine)
{
	static const struct arch *const all[] = { &x86_64,    &x86_32,	  &arm,	   &arm64,
						  &powerpc32, &powerpc64, &riscv64 };

	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i]->elf_machine == elf_machine)
			return all[i];
	return NULL;
}

bool arch_load_registers(const struct arch *arch, uint64_t mask, struct cursor values,
			 struct registers *registers)
{
	registers->known = 0;
	for (uint64_t left = mask; left; left &= left - 1) {
		int number = __builtin_ctzll(left);
		uint64_t value = arch_truncate(arch, cursor_u64(&values));

		if (number < arch->perf_register_count)
			register_set(registers, arch->from_perf[number], value);
	}
	if (!register_is_known(registers, arch->pc))
		return false;
	registers->pc = registers->values[arch->pc];
	return register_is_known(registers, arch->sp);
}

/* How many bits a signature has depends on the kernel's configuration, which no recording states.
 * But libraries are mapped at the top of the address space, so the mappings show its size. */
uint64_t arch_address_mask(const struct arch *arch, uint64_t end_of_code)
{
	if (arch->signs_return_addresses && end_of_code > 1)
		return UINT64_MAX >> __builtin_clzll((end_of_code - 1) | UINT32_MAX);
	return ~(uint64_t)arch->has_thumb;
}
