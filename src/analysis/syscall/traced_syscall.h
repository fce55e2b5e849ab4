/* A system call, with all that is known of it. */
#pragma once

#include "analysis/syscall/syscall_pairs.h"
#include "machine/locations/locations.h"
#include "perfdata/augmented_args.h"
#include "syscalls/syscall_table.h"

struct traced_syscall {
	struct syscall call; /* its result has the sign that the program saw */
	enum syscall_step step;
	const struct syscall_type *type;
	const char *comm;
	int32_t cpu;
	struct cursor augmented; /* for augmented_args_find */
	const char *paths[SYSCALL_ARGUMENTS]; /* by argument, of descriptors; not safe to print */
	struct stack stack;
};

static inline bool traced_syscall_has_returned(const struct traced_syscall *traced)
{
	return traced->step == SYSCALL_RETURNED || traced->step == SYSCALL_RETURNED_UNPAIRED;
}

/* 0 unless it has failed. */
static inline int traced_syscall_error(const struct traced_syscall *traced)
{
	return traced_syscall_has_returned(traced) ? abi_error_in(traced->call.result) : 0;
}

static inline uint64_t traced_syscall_value(const struct traced_syscall *traced,
					    const struct argument *argument)
{
	return argument_value(argument, traced->type->abi, traced->call.registers);
}

/* What an argument points to. The result is overrun if that was not copied. */
static inline struct cursor traced_syscall_memory(const struct traced_syscall *traced,
						  const struct argument *argument)
{
	uint64_t address = traced_syscall_value(traced, argument);

	return address >= FIRST_COPIED_ADDRESS ? augmented_args_find(traced->augmented, address)
					       : (struct cursor){ .overrun = true };
}
