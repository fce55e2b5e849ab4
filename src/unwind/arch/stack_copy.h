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

/* The piece that has the byte at `address`, or an empty one. */
struct memory_span stack_copy_further_piece_at(const struct stack_copy *stack, uint64_t address);

static inline struct memory_span stack_copy_piece_at(const struct stack_copy *stack,
						     uint64_t address)
{
	if (address - stack->start < stack->bytes.left)
		return (struct memory_span){ stack->start, stack->bytes.at, stack->bytes.left };
	return stack_copy_further_piece_at(stack, address);
}

/* Where the bytes at `address` are in the copy, or NULL. */
static inline const uint8_t *stack_copy_find(const struct stack_copy *stack, uint64_t address,
					     size_t size)
{
	struct memory_span piece = stack_copy_piece_at(stack, address);

	return memory_span_holds(&piece, address, size) ? piece.bytes + (address - piece.start)
							: NULL;
}

/* Reads a word of 4 or 8 bytes. Fails if it is not in the copy. */
static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, size_t size,
				   uint64_t *value)
{
	const uint8_t *word = stack_copy_find(stack, address, size);

	if (!word)
		return false;
	*value = load_word(word, size, stack->bytes.swapped);
	return true;
}

/* Words are read in nearly ascending order, so most are in the same piece as the one before. */
struct word_reader {
	const struct stack_copy *stack;
	struct memory_span piece;
	size_t word_size;
	bool swapped;
};

static inline bool word_reader_read(struct word_reader *reader, uint64_t address, uint64_t *value)
{
	if (!memory_span_holds(&reader->piece, address, reader->word_size)) {
		reader->piece = stack_copy_piece_at(reader->stack, address);
		if (!memory_span_holds(&reader->piece, address, reader->word_size))
			return false;
	}
	*value = load_word(reader->piece.bytes + (address - reader->piece.start), reader->word_size,
			   reader->swapped);
	return true;
}
