#include "unwind/arch.h"

#include "base/text.h"
#include "unwind/x86_code.h"

#include <elf.h>
#include <linux/perf_event.h>

#define NONE NO_REGISTER

/* ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8...r15 */
static const uint8_t x86_64_from_perf[] = {
	0,    3,    2,	  1,	4, 5, 6,  7,  16, NONE, NONE, NONE,
	NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,	14,   15,
};
static const uint8_t i386_from_perf[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };

static const struct arch x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.perf_pc = 8,
	.from_perf = x86_64_from_perf,
	.perf_register_count = sizeof x86_64_from_perf,
	.inspector = &x86_inspector,
};

static const struct arch x86_32 = {
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.perf_pc = 8,
	.from_perf = i386_from_perf,
	.perf_register_count = sizeof i386_from_perf,
	.inspector = &x86_inspector,
};

static const struct {
	const char *machine;
	const struct arch *wide, *narrow;
} machines[] = {
	{ "x86_64", &x86_64, &x86_32 }, { "i386", NULL, &x86_32 }, { "i486", NULL, &x86_32 },
	{ "i586", NULL, &x86_32 },	{ "i686", NULL, &x86_32 },
};

const struct arch *arch_of_machine(const char *machine, uint64_t abi)
{
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (text_equals(machines[i].machine, machine))
			return abi == PERF_SAMPLE_REGS_ABI_64 && machines[i].wide
				       ? machines[i].wide
				       : machines[i].narrow;
	return NULL;
}

const struct arch *arch_of_elf(uint16_t elf_machine)
{
	static const struct arch *const all[] = { &x86_64, &x86_32 };

	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i]->elf_machine == elf_machine)
			return all[i];
	return NULL;
}

uint64_t arch_perf_register_mask(const struct arch *arch)
{
	uint64_t mask = UINT64_C(1) << arch->perf_pc;

	for (unsigned i = 0; i < arch->perf_register_count; i++)
		if (arch->from_perf[i] != NO_REGISTER)
			mask |= UINT64_C(1) << i;
	return mask;
}

bool arch_load_registers(const struct arch *arch, uint64_t mask, struct cursor values,
			 struct registers *registers)
{
	registers->known = 0;
	for (uint64_t left = mask; left; left &= left - 1) {
		int number = __builtin_ctzll(left);
		uint64_t value = arch_truncate(arch, cursor_u64(&values));

		if (number == arch->perf_pc)
			registers->pc = value;
		if (number < arch->perf_register_count)
			register_set(registers, arch->from_perf[number], value);
	}
	return (mask >> arch->perf_pc & 1) && register_is_known(registers, arch->sp);
}
