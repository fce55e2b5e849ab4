/* What debug info says is at an address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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
