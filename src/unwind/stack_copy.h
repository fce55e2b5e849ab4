/* The only memory that the unwinder reads: part of a thread's stack as it was at one moment. */
#pragma once

#include "base/cursor.h"
#include "base/memory_span.h"

struct stack_copy {
	uint64_t start; /* the address of the first byte */
	struct cursor bytes;
	/* A large copy goes on in further pieces, in ascending order and maybe with gaps. */
	const struct memory_span *further;
	size_t further_count;
};

const uint8_t *stack_copy_find_further(const struct stack_copy *stack, uint64_t address,
				       size_t size);

/* Where the bytes at `address` are in the copy, or NULL. */
static inline const uint8_t *stack_copy_find(const struct stack_copy *stack, uint64_t address,
					     size_t size)
{
	uint64_t offset = address - stack->start;

	if (offset < stack->bytes.left && stack->bytes.left - offset >= size)
		return stack->bytes.at + offset;
	return stack_copy_find_further(stack, address, size);
}

/* Reads a word of 4 or 8 bytes. Fails if it is not in the copy. */
static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, size_t size,
				   uint64_t *value)
{
	const uint8_t *word = stack_copy_find(stack, address, size);

	if (!word)
		return false;
	*value = size == 8 ? load_u64(word, stack->bytes.swapped)
			   : load_u32(word, stack->bytes.swapped);
	return true;
}
