/* The functions of a binary that have been named. Every view knows a function by the name that it
 * is shown with, so namesakes get just enough added to tell them apart. */
#pragma once

#include "base/interner.h"
#include "binary/binary.h"
#include "binary/source_frames.h"

struct function {
	const char *name; /* demangled, and safe to print */
	const char *shown; /* the same, with what tells it from its namesakes */

	/* This file's own. */
	struct declaration declared;
	uint64_t address;
	const char *signature;
	struct function *namesake;
};

/* `address` is for a symbol that nothing else may tell from another of its name, and else 0. The
 * function lasts as long as the binary, even if that is closed. */
const struct function *functions_find(struct binary *binary, const struct declaration *declared,
				      uint64_t address);

/* The names that more than one function has, each with what they differ in. All zeroes is none. */
struct namesakes {
	struct interner names;
	ARRAY(unsigned) differences;
};

void functions_find_namesakes(struct binary *binary, struct namesakes *namesakes);

/* Returns whether the name that any is shown with has changed. */
bool functions_tell_apart(struct binary *binary, const struct namesakes *namesakes);

void namesakes_free(struct namesakes *namesakes);
void functions_free(struct functions *functions);
