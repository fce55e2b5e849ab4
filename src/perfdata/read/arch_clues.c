#include "perfdata/read/arch_clues.h"

#define FIRST(count) ((UINT64_C(1) << (count)) - 1)

#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define ARM64_VECTOR_LENGTH (UINT64_C(1) << 46)

const char *arch_from_registers(const struct sample_registers *registers)
{
	bool big_endian = registers->values.swapped != HOST_IS_BIG_ENDIAN;
	uint64_t mask = registers->mask;

	if (mask == X86_64_REGISTERS)
		return "x86_64";
	if ((mask & ~ARM64_VECTOR_LENGTH) == FIRST(33))
		return "aarch64";
	if (mask == FIRST(32) && !big_endian)
		return "riscv64";
	if (mask == FIRST(43) || mask == FIRST(44) || mask == FIRST(45)) {
		if (!big_endian)
			return "ppc64le";
		return registers->abi == PERF_SAMPLE_REGS_ABI_64 ? "ppc64" : "ppc";
	}
	if (mask != FIRST(16))
		return NULL;

	/* The last is ARM's pc, and on i386 a segment selector. */
	struct cursor last = cursor_slice(registers->values, 15 * sizeof(uint64_t), 8);

	return cursor_u64(&last) < 0x1000 ? "i686" : "armv7l";
}
