/* Makes test input in either byte order, with none of the code that reads it. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct encoder {
	struct buffer bytes;
	bool big_endian;
};

static inline void encode_at(struct encoder *encoder, size_t offset, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		encoder->bytes.items[offset + (encoder->big_endian ? size - 1 - i : i)] =
			(uint8_t)(value >> 8 * i);
}

/* Appends a number of `size` bytes, and returns its offset. */
static inline size_t encode(struct encoder *encoder, uint64_t value, size_t size)
{
	size_t offset = encoder->bytes.count;

	buffer_fill(&encoder->bytes, 0, size);
	encode_at(encoder, offset, value, size);
	return offset;
}

static inline struct cursor encoder_cursor(const struct encoder *encoder)
{
	return cursor_over(encoder->bytes.items, encoder->bytes.count,
			   encoder->big_endian != HOST_IS_BIG_ENDIAN);
}
