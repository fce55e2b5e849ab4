#include "perfdata/memory_notes.h"

enum { NOTES_MAGIC = 0x706c6d4e /* "plmN" */, TRAILER_SIZE = 8 };

void memory_notes_add(struct buffer *notes, uint64_t address, const void *bytes, size_t size)
{
	buffer_add_u64(notes, address);
	buffer_add_u64(notes, size);
	buffer_add(notes, bytes, size);
	buffer_fill(notes, 0, -size % sizeof(uint64_t));
}

bool memory_notes_encode_sample(struct buffer *out, const struct record *record,
				const struct sample *sample, const struct buffer *notes)
{
	size_t added = notes->count + TRAILER_SIZE;
	struct cursor rest = record->body;

	if (!sample->raw.left || RECORD_HEADER_SIZE + rest.left + added > RECORD_MAX_SIZE)
		return false;

	size_t start = record_begin(out, record->type, record->misc);
	size_t before_raw = (size_t)(sample->raw.at - rest.at) - sizeof(uint32_t);

	buffer_add(out, cursor_take(&rest, before_raw), before_raw);
	buffer_add_u32(out, cursor_u32(&rest) + (uint32_t)added);
	buffer_add(out, cursor_take(&rest, sample->raw.left), sample->raw.left);
	buffer_add(out, notes->items, notes->count);
	buffer_add_u32(out, (uint32_t)notes->count);
	buffer_add_u32(out, NOTES_MAGIC);
	buffer_add(out, rest.at, rest.left);
	record_end(out, start);
	return true;
}

/* Without notes, raw data ends with padding, which is zeroes. */
struct cursor memory_notes_of(const struct sample *sample)
{
	struct cursor raw = sample->raw, none = { .swapped = raw.swapped };
	struct cursor trailer = cursor_slice(raw, raw.left - TRAILER_SIZE, TRAILER_SIZE);
	uint64_t size = cursor_u32(&trailer);

	if (cursor_u32(&trailer) != NOTES_MAGIC || size > raw.left - TRAILER_SIZE)
		return none;
	return cursor_slice(raw, raw.left - TRAILER_SIZE - size, size);
}

struct cursor memory_notes_find(struct cursor notes, uint64_t address)
{
	while (notes.left) {
		uint64_t start = cursor_u64(&notes), size = cursor_u64(&notes);
		struct cursor bytes = cursor_split(&notes, 1, size);

		cursor_take(&notes, -size % sizeof(uint64_t));
		if (start == address)
			return bytes;
	}
	return (struct cursor){ .overrun = true };
}
