#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The linker's stub at some address, and where it leads. */
struct stub {
	uint64_t start;
	int32_t stack_size; /* on x86, what is on the stack there, counting the return address */
	uint64_t slot; /* the GOT entry that it jumps through, or 0 */
	bool slot_is_from_got; /* `slot` is an offset from the start of the GOT */
	int64_t relocation; /* the index that it hands to the lazy binder, or -1 */
	bool is_binder; /* it is the PLT's header */
};
