/* What can be told from x86 code alone, for the places that unwind tables leave out. */
#pragma once

#include "unwind/arch/rule.h"
#include "unwind/arch/stub.h"

/* Some of a binary's code. Bytes outside it read as 0. */
struct code_view {
	const struct arch *arch;
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
};

/* A view for a question about one address needs this much on each side of the address. */
enum { CODE_CONTEXT = 16 };

/* Whether the instruction that ends at `address` can be a call. */
bool x86_ends_with_call(const struct code_view *code, uint64_t address);

/* Whether `address` is in the few instructions around the clone system call for which glibc has no
 * table, because parent and child run them on different stacks. */
bool x86_is_in_clone(const struct code_view *code, uint64_t address);

/* Whether the code at `address` returns from a signal handler, and the row for that. Some C
 * libraries have no table for it. */
bool x86_returns_from_signal(const struct code_view *code, uint64_t address);
/* Where the pc of a thread is while the kernel does that, if only padding follows. */
bool x86_is_past_signal_return(const struct code_view *code, uint64_t address);
void x86_describe_signal_frame(struct frame_row *row);

/* Follows the code at `address` through a PLT, all of which is in `code`. */
bool x86_follow_stub(const struct code_view *code, uint64_t address, struct stub *stub);
