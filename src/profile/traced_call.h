/* A system call, with all that is known of it. */
#pragma once

#include "machine/locations.h"
#include "perfdata/memory_notes.h"
#include "profile/call_pairs.h"
#include "syscalls/call_table.h"

struct traced_call {
	struct call call; /* its result has the sign that the program saw */
	enum call_step step;
	const struct call_type *type;
	const char *comm;
	int32_t cpu;
	struct cursor notes; /* for memory_notes_find */
	const char *paths[CALL_ARGUMENTS]; /* by argument, of descriptors; not safe to print */
	struct stack stack;
};

static inline bool traced_call_has_returned(const struct traced_call *traced)
{
	return traced->step == CALL_RETURNED || traced->step == CALL_RETURNED_UNPAIRED;
}

/* 0 unless it has failed. */
static inline int traced_call_error(const struct traced_call *traced)
{
	return traced_call_has_returned(traced) ? abi_error_in(traced->call.result) : 0;
}

static inline uint64_t traced_call_value(const struct traced_call *traced,
					 const struct argument *argument)
{
	return argument_value(argument, traced->type->abi, traced->call.registers);
}

/* What an argument points to. The result is overrun if that was not noted. */
static inline struct cursor traced_call_memory(const struct traced_call *traced,
					       const struct argument *argument)
{
	uint64_t address = traced_call_value(traced, argument);

	return address >= FIRST_NOTED_ADDRESS ? memory_notes_find(traced->notes, address)
					      : (struct cursor){ .overrun = true };
}
