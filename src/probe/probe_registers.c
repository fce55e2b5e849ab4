#include "probe/probe_registers.h"

#include "base/text.h"

#include <ctype.h>
#include <elf.h>

/* In the order of DWARF's numbers. */
static const char *const x86_64[] = { "ax", "dx", "cx",	 "bx",	"si",  "di",  "bp",  "sp",
				      "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" };
static const char *const x86_32[] = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" };
static const char *const arm[] = { "r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
				   "r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc" };
static const char *const riscv[] = { "zero", "ra", "sp",  "gp",	 "tp", "t0", "t1", "t2",
				     "s0",   "s1", "a0",  "a1",	 "a2", "a3", "a4", "a5",
				     "a6",   "a7", "s2",  "s3",	 "s4", "s5", "s6", "s7",
				     "s8",   "s9", "s10", "s11", "t3", "t4", "t5", "t6" };

#define AMONG(names, number)                                                                       \
	((number) < COUNT_OF(names) ? arena_format(arena, "%%%s", (names)[number]) : NULL)

const char *probe_register_of_dwarf(struct arena *arena, uint16_t machine, uint64_t number)
{
	switch (number < 32 ? machine : EM_NONE) {
	case EM_X86_64:
		return AMONG(x86_64, number);
	case EM_386:
		return AMONG(x86_32, number);
	case EM_ARM:
		return AMONG(arm, number);
	case EM_RISCV:
		return AMONG(riscv, number);
	case EM_AARCH64:
		return number == 31 ? "%sp" : arena_format(arena, "%%x%u", (unsigned)number);
	case EM_PPC:
	case EM_PPC64:
		return arena_format(arena, "%%gpr%u", (unsigned)number);
	default:
		return NULL;
	}
}

/* rax, eax, ax and al are one register, and so are rsi to sil and r8 to r8b. */
static const char *x86_register(struct arena *arena, const char *name)
{
	size_t length = strlen(name);
	const char *base = name + (length == 3 && (*name == 'r' || *name == 'e'));

	if (*name == 'r' && isdigit((unsigned char)name[1]))
		base = arena_copy_text(arena, name, 1 + strspn(name + 1, "0123456789"));
	else if (length == 2 && name[1] == 'l')
		base = arena_format(arena, "%cx", *name);
	else if (length == 3 && name[2] == 'l')
		base = arena_copy_text(arena, name, 2);

	size_t number = text_index_among(base, x86_64, COUNT_OF(x86_64));

	return AMONG(x86_64, number);
}

const char *probe_register_named(struct arena *arena, uint16_t machine, const char *name)
{
	uint64_t number = UINT64_MAX;

	name += *name == '%';
	if (machine == EM_X86_64 || machine == EM_386)
		return x86_register(arena, name);
	if (machine == EM_RISCV)
		number = text_index_among(name, riscv, COUNT_OF(riscv));
	else if (machine == EM_AARCH64 && text_equals(name, "sp"))
		number = 31;
	else if (!text_to_u64(name + (*name && strchr("rxw", *name)), &number))
		number =
			machine == EM_ARM ? text_index_among(name, arm, COUNT_OF(arm)) : UINT64_MAX;
	return probe_register_of_dwarf(arena, machine, number);
}

const char *probe_register_of_argument(struct arena *arena, uint16_t machine, uint64_t number)
{
	static const uint8_t of_x86_64[] = { 5, 4, 1, 2, 8, 9 };

	if (!number || number > 64)
		return NULL;
	if (machine == EM_386)
		return arena_format(arena, "+%u(%%sp)", 4 * (unsigned)number);
	if (machine == EM_X86_64)
		return number <= COUNT_OF(of_x86_64)
			       ? probe_register_of_dwarf(arena, machine, of_x86_64[number - 1])
			       : arena_format(arena, "+%u(%%sp)", 8 * ((unsigned)number - 6));
	if (number > (machine == EM_ARM ? 4 : 8))
		return NULL;
	return probe_register_of_dwarf(arena, machine,
				       number - 1 +
					       (machine == EM_RISCV			   ? 10
						: machine == EM_PPC || machine == EM_PPC64 ? 3
											   : 0));
}
