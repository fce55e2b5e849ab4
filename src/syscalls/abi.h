/* The ways in which programs make system calls. They are data, so that any host can read a trace
 * from any other. */
#pragma once

#include "syscalls/syscall.h"

#include <stdbool.h>
#include <stdint.h>

/* Architectures whose constants agree. */
enum abi_family { FAMILY_GENERIC = 1, FAMILY_ARM = 2, FAMILY_POWERPC = 4 };

struct abi {
	uint32_t audit_arch; /* by which libseccomp knows it; 0 if plumb does not */
	uint8_t word_size;
	enum abi_family family;
	bool aligns_pairs; /* a 64-bit argument starts in an even register */
	bool is_big_endian;
};

/* `machine` is as uname gives it. NULL if it has no such ABI, or is not known. */
const struct abi *abi_of_machine(const char *machine, enum abi_width width);

/* The name of a call, which the caller frees, or NULL. */
char *abi_name_call(const struct abi *abi, int number);

/* Why no call has a name, or NULL. */
const char *abi_names_absence(void);

/* A result as the program saw it: errors are from -1 to -4095, and all else is unsigned. */
static inline int abi_error_in(int64_t result)
{
	return result < 0 && result >= -4095 ? (int)-result : 0;
}

struct error_words {
	const char *name, *meaning; /* both NULL if it is not known */
};

struct error_words abi_describe_error(const struct abi *abi, int number);
