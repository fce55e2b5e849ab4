/* What a system call's arguments and result mean, and what it does to the process's files. */
#pragma once

#include "syscalls/constants.h"

enum argument_type {
	ARGUMENT_HEX,
	ARGUMENT_POINTER,
	ARGUMENT_INT,
	ARGUMENT_LONG,
	ARGUMENT_SIZE,
	ARGUMENT_INT64, /* in two registers, if they have 32 bits */
	ARGUMENT_MODE,
	ARGUMENT_CONSTANTS,
	ARGUMENT_FD,
	ARGUMENT_FOLDER_FD, /* or AT_FDCWD */
	/* From here on, they point to something that is shown if it was copied. */
	ARGUMENT_PATH,
	ARGUMENT_TEXT,
	ARGUMENT_TEXTS,
	ARGUMENT_ADDRESS, /* of a socket; the next argument is its size */
	ARGUMENT_TIME, /* two words */
	ARGUMENT_TIME64,
	ARGUMENT_FLAGS_AHEAD, /* a structure that starts with 64 bits of flags */
	ARGUMENT_NEW_FDS, /* two, which the call fills in */
};

struct argument {
	char name[16];
	enum argument_type type;
	uint8_t slot; /* the register that it is in, or starts in */
	const struct constants *constants; /* or NULL */
};

enum syscall_effect {
	EFFECT_NONE,
	EFFECT_RETURNS_ADDRESS,
	EFFECT_FORKS,
	/* From here on, they change what descriptors stand for. */
	EFFECT_OPENS,
	EFFECT_MAKES, /* a file without a path, or two */
	EFFECT_DUPLICATES,
	EFFECT_CONTROLS, /* fcntl */
	EFFECT_CLOSES,
	EFFECT_CLOSES_RANGE,
	EFFECT_CHANGES_FOLDER,
	EFFECT_EXECUTES,
	EFFECT_CLONES,
	EFFECT_UNSHARES,
	EFFECT_USES_RING, /* io_uring, which opens and closes files with no call of their own */
};

struct signature {
	struct argument arguments[SYSCALL_ARGUMENTS];
	size_t count;
	enum syscall_effect effect;
	const char *made; /* what EFFECT_MAKES makes, such as "socket" */
};

/* A call that plumb does not know has six arguments in hex. Returns whether it is known. */
bool signature_of(const char *name, const struct abi *abi, struct signature *signature);

/* The first argument of that type, or NULL. */
const struct argument *signature_find(const struct signature *signature, enum argument_type type);

/* With the sign extended, if its type has one. */
uint64_t argument_value(const struct argument *argument, const struct abi *abi,
			const uint64_t registers[SYSCALL_ARGUMENTS]);
