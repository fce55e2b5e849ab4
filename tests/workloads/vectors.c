/* Never run. It has the kinds of AVX-512 that glibc's string functions use. */
__asm__(".globl vectors\n"
	".type vectors, @function\n"
	"vectors:\n"
	"	vpcmpeqb (%rdi), %ymm16, %k0\n"
	"	vptestnmb %ymm17, %ymm17, %k1\n"
	"	kmovd %k0, %eax\n"
	"	vpcmpb $4, 0x20(%rsi,%rcx,2), %ymm18, %k2{%k1}\n"
	"	kortestd %k1, %k2\n"
	"	vpternlogd $0xde, 0x1234(%rip), %ymm17, %ymm19\n"
	"	vpminub 0x12345(%rdi), %zmm17, %zmm18\n"
	"	kunpckdq %k1, %k2, %k3\n"
	"	vzeroupper\n"
	"	addq $1, %rax\n"
	"	ret\n"
	".size vectors, . - vectors");

int main(void)
{
	return 0;
}
