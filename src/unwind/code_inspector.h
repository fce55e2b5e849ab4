/* What can be told from machine code alone, for the places that unwind tables leave out. */
#pragma once

#include "unwind/rule.h"

/* Some of a binary's code. Bytes outside it read as 0. */
struct code_view {
	const struct arch *arch;
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
};

static inline uint8_t code_byte(const struct code_view *code, uint64_t address)
{
	return address - code->start < code->size ? code->bytes[address - code->start] : 0;
}

/* A view for a question about one address needs this much on each side of the address. */
enum { CODE_CONTEXT = 16 };

/* Where the linker's stub at some address leads. */
struct stub {
	int32_t stack_size; /* what is on the stack at that address, counting the return address */
	uint64_t slot; /* the GOT entry that it jumps through, or 0 */
	bool slot_is_from_got; /* `slot` is an offset from the start of the GOT */
	int64_t relocation; /* the index that it hands to the lazy binder, or -1 */
	bool is_binder; /* it is the PLT's header */
};

struct code_inspector {
	/* Whether the instruction that ends at `address` can be a call. */
	bool (*ends_with_call)(const struct code_view *code, uint64_t address);
	/* Fails unless that instruction is a call that names its target. */
	bool (*find_call_target)(const struct code_view *code, uint64_t address, uint64_t *target);
	/* Whether the function that starts at `address` first sets up a frame pointer. */
	bool (*sets_frame_pointer)(const struct code_view *code, uint64_t address);
	/* What is on the stack, counting the return address, if the instruction at `address` is
	 * part of such a start or is a return. Else 0. */
	uint64_t (*size_outside_frame)(const struct code_view *code, uint64_t address);
	/* Whether `address` is in the few instructions around the clone system call for which glibc
	 * has no table, because parent and child run them on different stacks. */
	bool (*is_in_clone)(const struct code_view *code, uint64_t address);
	/* Whether the code at `address` returns from a signal handler, and the row for that. Some C
	 * libraries have no table for it. */
	bool (*returns_from_signal)(const struct code_view *code, uint64_t address);
	void (*describe_signal_frame)(struct frame_row *row);
	/* Follows the code at `address` through a PLT, all of which is in `code`. */
	bool (*follow_stub)(const struct code_view *code, uint64_t address, struct stub *stub);
};
