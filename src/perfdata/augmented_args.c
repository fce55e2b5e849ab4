#include "perfdata/augmented_args.h"

enum { AUGMENTED_MAGIC = 0x706c6d4e /* "plmN" */, TRAILER_SIZE = 8 };

void augmented_args_add(struct buffer *augmented, uint64_t address, const void *bytes, size_t size)
{
	buffer_add_u64(augmented, address);
	buffer_add_u64(augmented, size);
	buffer_add(augmented, bytes, size);
	buffer_fill(augmented, 0, -size % sizeof(uint64_t));
}

bool augmented_args_encode_sample(struct buffer *out, const struct record *record,
				  const struct sample *sample, const struct buffer *augmented)
{
	size_t added = augmented->count + TRAILER_SIZE;
	struct cursor rest = record->body;

	if (!sample->raw.left || RECORD_HEADER_SIZE + rest.left + added > RECORD_MAX_SIZE)
		return false;

	size_t start = record_begin(out, record->type, record->misc);
	size_t before_raw = (size_t)(sample->raw.at - rest.at) - sizeof(uint32_t);

	buffer_add(out, cursor_take(&rest, before_raw), before_raw);
	buffer_add_u32(out, cursor_u32(&rest) + (uint32_t)added);
	buffer_add(out, cursor_take(&rest, sample->raw.left), sample->raw.left);
	buffer_add(out, augmented->items, augmented->count);
	buffer_add_u32(out, (uint32_t)augmented->count);
	buffer_add_u32(out, AUGMENTED_MAGIC);
	buffer_add(out, rest.at, rest.left);
	record_end(out, start);
	return true;
}

/* Without copies, raw data ends with padding, which is zeroes. */
struct cursor augmented_args_of(const struct sample *sample)
{
	struct cursor raw = sample->raw, none = { .swapped = raw.swapped };
	struct cursor trailer = cursor_slice(raw, raw.left - TRAILER_SIZE, TRAILER_SIZE);
	uint64_t size = cursor_u32(&trailer);

	if (cursor_u32(&trailer) != AUGMENTED_MAGIC || size > raw.left - TRAILER_SIZE)
		return none;
	return cursor_slice(raw, raw.left - TRAILER_SIZE - size, size);
}

struct cursor augmented_args_find(struct cursor augmented, uint64_t address)
{
	while (augmented.left) {
		uint64_t start = cursor_u64(&augmented), size = cursor_u64(&augmented);
		struct cursor bytes = cursor_split(&augmented, 1, size);

		cursor_take(&augmented, -size % sizeof(uint64_t));
		if (start == address)
			return bytes;
	}
	return (struct cursor){ .overrun = true };
}
