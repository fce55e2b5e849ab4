/* What holds for all system calls. BPF programs include this too. */
#pragma once

enum {
	CALL_ARGUMENTS = 6,
	/* Kernels number their calls below this, but for a few of 32-bit ARM's own. */
	USUAL_CALL_NUMBERS = 1024,
};

/* A 64-bit kernel runs programs of both widths. */
enum abi_width { ABI_NATIVE, ABI_COMPATIBLE, ABI_WIDTH_COUNT };

enum call_half { NOT_A_CALL, CALL_ENTRY, CALL_EXIT };

/* In place of a note's address. */
enum {
	NOTE_OF_NEW_PROGRAM = 1, /* the path of the program that a call has started */
	NOTE_OF_NARROW_CALL, /* 64-bit code has made a 32-bit call, with int 0x80 */
	FIRST_NOTED_ADDRESS,
};

/* How much is noted of the memory that arguments point to. */
enum {
	LONGEST_NOTED_TEXT = 4096, /* with its NUL */
	LONGEST_LISTED_TEXT = 256,
	MOST_LISTED_TEXTS = 32,
	LONGEST_NOTED_STRUCTURE = 128,
};
