/* Bytes being put together, numbers in the host's byte order. All zeroes is an empty buffer. */
#pragma once

#include "base/array.h"

#include <stdint.h>
#include <string.h>

struct buffer {
	uint8_t *items;
	size_t count, capacity;
};

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(array_extend(buffer, size), bytes, size);
}

static inline void buffer_fill(struct buffer *buffer, int byte, size_t count)
{
	memset(array_extend(buffer, count), byte, count);
}

static inline void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
	buffer_add(buffer, &value, sizeof value);
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
	buffer_add(buffer, &value, sizeof value);
}

/* Without the NUL. */
static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* With at least one NUL, and as many as make the bytes added a multiple of `alignment`. */
static inline void buffer_add_padded(struct buffer *buffer, const char *text, size_t alignment)
{
	buffer_add_text(buffer, text);
	buffer_fill(buffer, 0, alignment - strlen(text) % alignment);
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
