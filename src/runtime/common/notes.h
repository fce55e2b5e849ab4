/* Reads and writes the notes of runtime_hints.h. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/runtime_hints.h"

struct note {
	enum note_type type;
	uint64_t key;
	struct cursor contents;
};

static inline bool notes_next(struct cursor *notes, struct note *note)
{
	const uint8_t *stored = cursor_take(notes, sizeof(struct note_header));
	struct note_header header;

	if (!stored)
		return false;
	memcpy(&header, stored, sizeof header);
	*note = (struct note){ header.type, header.key, cursor_split(notes, 1, header.size) };
	cursor_take(notes, -(uint64_t)header.size % sizeof(uint64_t));
	return !notes->overrun;
}

/* `size` is a multiple of 8. */
static inline void notes_add(struct buffer *notes, enum note_type type, uint64_t key,
			     const void *contents, uint32_t size)
{
	const struct note_header header = { key, size, .type = (uint16_t)type };

	buffer_add(notes, &header, sizeof header);
	buffer_add(notes, contents, size);
}
