/* Spins under a frame whose size depends on the length of SVE's vectors. */
#include <time.h>

#define KEEP __attribute__((noinline))

KEEP void spin(void)
{
	while (clock() < 2 * CLOCKS_PER_SEC)
		for (volatile int i = 0; i < 1000000;)
			i++;
}

#ifdef __ARM_FEATURE_SVE
/* Its table gives the CFA as sp + 16 + 16 * VG, as compilers' do. */
void under_vectors(void);
__asm__(".type under_vectors, %function\n"
	"under_vectors: .cfi_startproc\n"
	"str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16\n"
	"addvl sp, sp, -2\n"
	".cfi_escape 0x0f, 8, 0x8f, 16, 0x92, 46, 0, 0x40, 0x1e, 0x22\n"
	"bl spin; addvl sp, sp, 2; .cfi_def_cfa sp, 16\n"
	"ldr x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore x30; ret\n"
	".cfi_endproc; .size under_vectors, . - under_vectors\n");

int main(void)
{
	under_vectors();
	return 0;
}
#endif
