/* Source lines and inlined functions, from DWARF. It reads only the compile units, and in them only
 * the functions, that it is asked about. */
#pragma once

#include "binary/binary.h"

#include <stdbool.h>

struct debug_info;

/* Texts that are not known are NULL, and numbers 0. */
struct declaration {
	const char *name; /* as stored, so maybe mangled */
	const char *scope; /* to go before a name that says too little, such as operator() */
	/* Where it is written, if another function may have its name. */
	const char *file;
	uint32_t line, column;
};

struct source_frame {
	struct declaration function;
	const char *file; /* NULL if not known or not asked for */
	uint32_t line;
};

/* No compiler inlines deeper. Calls inlined beyond this depth are left out. */
enum { MOST_SOURCE_FRAMES = 256 };

/* The functions that an address is in, innermost first. All but the last were inlined. */
struct source_frames {
	size_t count;
	struct source_frame items[MOST_SOURCE_FRAMES];
};

/* NULL if the binary has no usable DWARF. */
struct debug_info *debug_info_open(struct binary *binary);

/* Lines cost as much again, so they are left out unless asked for. Returns false if the answer may
 * be short, because a file is missing. */
bool debug_info_frames(struct debug_info *info, uint64_t address, bool with_lines,
		       struct source_frames *found);

void debug_info_free(struct debug_info *info);
