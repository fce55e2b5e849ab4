/* What can be told from machine code alone, for the places that unwind tables leave out. */
#pragma once

#include "unwind/arch.h"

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

/* A view for `ends_with_call` or `frameless_size` needs this much on each side of the address. */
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
	/* Follows the code at `address` through a PLT, all of which is in `code`. */
	bool (*follow_stub)(const struct code_view *code, uint64_t address, struct stub *stub);
};
