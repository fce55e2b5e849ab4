/* Bytes being put together. All zeroes is an empty buffer, in the host's byte order. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct buffer {
	uint8_t *items;
	size_t count, capacity;
	bool swapped; /* numbers go in in the other byte order */
};

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(array_extend(buffer, size), bytes, size);
}

/* Appends all of `from`, and leaves that empty. */
static inline void buffer_move(struct buffer *buffer, struct buffer *from)
{
	const struct buffer emptied = *buffer;

	if (buffer->count) {
		buffer_add(buffer, from->items, from->count);
		from->count = 0;
	} else {
		*buffer = *from;
		*from = emptied;
	}
}

static inline void buffer_fill(struct buffer *buffer, int byte, size_t count)
{
	memset(array_extend(buffer, count), byte, count);
}

/* These three replace bytes that are there. */
static inline void buffer_set_u16(struct buffer *buffer, size_t at, uint16_t value)
{
	value = buffer->swapped ? __builtin_bswap16(value) : value;
	memcpy(buffer->items + at, &value, sizeof value);
}

static inline void buffer_set_u32(struct buffer *buffer, size_t at, uint32_t value)
{
	value = buffer->swapped ? __builtin_bswap32(value) : value;
	memcpy(buffer->items + at, &value, sizeof value);
}

static inline void buffer_set_u64(struct buffer *buffer, size_t at, uint64_t value)
{
	value = buffer->swapped ? __builtin_bswap64(value) : value;
	memcpy(buffer->items + at, &value, sizeof value);
}

static inline void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
	(void)array_extend(buffer, sizeof value);
	buffer_set_u32(buffer, buffer->count - sizeof value, value);
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
	(void)array_extend(buffer, sizeof value);
	buffer_set_u64(buffer, buffer->count - sizeof value, value);
}

static inline void buffer_add_words(struct buffer *buffer, const uint64_t *words, size_t count)
{
	if (!buffer->swapped)
		buffer_add(buffer, words, count * sizeof *words);
	for (size_t i = 0; buffer->swapped && i < count; i++)
		buffer_add_u64(buffer, words[i]);
}

/* Without the NUL. */
static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* The bytes as a C string, until more are added. */
static inline const char *buffer_text(struct buffer *buffer)
{
	array_reserve(buffer, buffer->count + 1)[buffer->count] = '\0';
	return (const char *)buffer->items;
}

/* With at least one NUL, and as many as make the bytes added a multiple of `alignment`. */
static inline void buffer_add_padded(struct buffer *buffer, const char *text, size_t alignment)
{
	buffer_add_text(buffer, text);
	buffer_fill(buffer, 0, alignment - strlen(text) % alignment);
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* As "%*" PRIu64 and "%" PRIx64, for lines that are printed by the million: formatting is most of
 * their cost. */
void buffer_add_decimal(struct buffer *buffer, uint64_t value, size_t width);
void buffer_add_hex(struct buffer *buffer, uint64_t value);
/* As "%.2f%%", in that width. */
void buffer_add_percent(struct buffer *buffer, double percent, size_t width);
