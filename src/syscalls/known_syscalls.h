/* The table behind signature.h. */
#pragma once

#include "syscalls/signature.h"

struct known_syscall {
	const char *names; /* separated by spaces */
	/* Each is NAME:TYPE, or just NAME for a pointer. A type is one of signature.c's, a set of
	 * constants, or * and the set of the flags that a structure starts with. */
	const char *arguments;
	enum syscall_effect effect;
	const char *made;
};

/* NULL if it is not known. */
const struct known_syscall *known_syscall_named(const char *name, const struct abi *abi);
