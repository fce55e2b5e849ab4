/* All binary input is read through a cursor, which knows its bounds and byte order.
 *
 * Reading past the end gives zeroes and sets `overrun`, which stays set. So a parser reads a whole
 * structure and checks once. Nothing needs to be aligned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
	const uint8_t *at;
	size_t left;
	bool swapped; /* the bytes are not in the host's order */
	bool overrun;
};

static inline uint32_t load_u32(const void *bytes, bool swapped)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof value);
	return swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t load_u64(const void *bytes, bool swapped)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof value);
	return swapped ? __builtin_bswap64(value) : value;
}

/* Of 4 or 8 bytes. */
static inline uint64_t load_word(const void *bytes, size_t size, bool swapped)
{
	return size == 8 ? load_u64(bytes, swapped) : load_u32(bytes, swapped);
}

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swapped)
{
	return (struct cursor){ .at = bytes, .left = size, .swapped = swapped };
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->overrun = true;
	cursor->left = 0;
}

/* Steps over `size` bytes and returns them, or NULL if fewer are left. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (size > cursor->left || !start) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	cursor->left -= (size_t)size;
	return start;
}

/* Steps over `count` items of `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t count, uint64_t size)
{
	uint64_t total;

	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;

	const uint8_t *start = cursor_take(cursor, total);

	return (struct cursor){ start, start ? (size_t)total : 0, cursor->swapped, !start };
}

/* A cursor over `size` bytes that lie `offset` bytes ahead. */
static inline struct cursor cursor_slice(struct cursor cursor, uint64_t offset, uint64_t size)
{
	if (!cursor_take(&cursor, offset))
		return cursor;
	return cursor_split(&cursor, 1, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *bytes = cursor_take(cursor, 1);

	return bytes ? *bytes : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	const uint8_t *bytes = cursor_take(cursor, 2);
	uint16_t value = 0;

	if (bytes)
		memcpy(&value, bytes, sizeof value);
	return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	const uint8_t *bytes = cursor_take(cursor, 4);

	return bytes ? load_u32(bytes, cursor->swapped) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	const uint8_t *bytes = cursor_take(cursor, 8);

	return bytes ? load_u64(bytes, cursor->swapped) : 0;
}

/* An unsigned number of 4 or 8 bytes. */
static inline uint64_t cursor_word(struct cursor *cursor, size_t size)
{
	return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 70; shift += 7) {
		uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb128(cursor, true);
}

/* Steps over text and its NUL. Text with no NUL is an overrun, and reads as "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->at;

	if (!cursor->left) {
		cursor_fail(cursor);
		return "";
	}
	return cursor_take(cursor, strnlen(text, cursor->left) + 1) ? text : "";
}
