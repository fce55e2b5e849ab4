/* What holds for all system calls. BPF programs include this too. */
#pragma once

enum {
	SYSCALL_ARGUMENTS = 6,
	/* Kernels number their calls below this, but for a few of 32-bit ARM's own. */
	USUAL_SYSCALL_NUMBERS = 1024,
};

/* A 64-bit kernel runs programs of both widths. */
enum abi_width { ABI_NATIVE, ABI_COMPATIBLE, ABI_WIDTH_COUNT };

enum syscall_half { NOT_A_SYSCALL, SYSCALL_ENTRY, SYSCALL_EXIT };

/* In place of a copy's address. */
enum {
	AUGMENTED_NEW_PROGRAM = 1, /* the path of the program that a call has started */
	AUGMENTED_NARROW_CALL, /* 64-bit code has made a 32-bit call, with int 0x80 */
	FIRST_COPIED_ADDRESS,
};

/* How much is copied of the memory that arguments point to. */
enum {
	LONGEST_COPIED_TEXT = 4096, /* with its NUL */
	LONGEST_LISTED_TEXT = 256,
	MOST_LISTED_TEXTS = 32,
	LONGEST_COPIED_STRUCTURE = 128,
};
