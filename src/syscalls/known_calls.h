/* The table behind signature.h. */
#pragma once

#include "syscalls/signature.h"

struct known_call {
	const char *names; /* separated by spaces */
	/* Each is NAME:TYPE, or just NAME for a pointer. A type is one of signature.c's, a set of
	 * constants, or * and the set of the flags that a structure starts with. */
	const char *arguments;
	enum call_effect effect;
	const char *made;
};

/* NULL if it is not known. */
const struct known_call *known_call_named(const char *name, const struct abi *abi);
