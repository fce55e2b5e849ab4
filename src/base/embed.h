#pragma once

/* Puts a file into the program, from NAME_start up to NAME_end, where there is a NUL. If the
 * symbols were local, arm64's linker would give them all the address of the section. */
#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n"                                                           \
		".balign 8\n"                                                                      \
		".globl " #name "_start, " #name "_end\n" #name "_start: .incbin \"" path          \
		"\"\n" #name "_end: .byte 0\n"                                                     \
		".popsection");                                                                    \
	extern const char name##_start[], name##_end[]
