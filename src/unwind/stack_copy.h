/* The only memory that the unwinder reads: part of a thread's stack as it was at one moment. */
#pragma once

#include "base/cursor.h"

struct stack_copy {
	uint64_t start; /* the address of the first byte */
	struct cursor bytes;
};

/* Reads a word of 4 or 8 bytes. Fails if it is not in the copy. */
static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, size_t size,
				   uint64_t *value)
{
	uint64_t offset = address - stack->start;

	if (offset >= stack->bytes.left || stack->bytes.left - offset < size)
		return false;

	const uint8_t *word = stack->bytes.at + offset;

	*value = size == 8 ? load_u64(word, stack->bytes.swapped)
			   : load_u32(word, stack->bytes.swapped);
	return true;
}
