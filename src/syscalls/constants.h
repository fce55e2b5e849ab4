/* The names of system calls' flags and other constants, without their prefixes as in perf. */
#pragma once

#include "base/buffer.h"
#include "syscalls/abi.h"

/* It applies when the bits of `mask` have that value, and then accounts for them. */
struct constant {
	uint32_t value, mask;
	const char *name;
	unsigned families; /* of enum abi_family; 0 for all */
};

struct constants {
	const char *name;
	const struct constant *items;
	size_t count;
	uint32_t close_on_exec; /* the flag that asks for that, or 0 */
};

/* NULL if there is no such set. */
const struct constants *constants_named(const char *name);

/* Appends the names that apply, and any bits that are left as a number. */
void constants_add_text(struct buffer *out, const struct constants *set, const struct abi *abi,
			uint32_t value);
