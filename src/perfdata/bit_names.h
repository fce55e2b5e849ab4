/* Words for the bits of a number. */
#pragma once

#include "base/buffer.h"

/* Returns whether any of the bits has a name. */
static inline bool add_bit_names(struct buffer *out, unsigned bits, const char *const *names,
				 size_t count, const char *between)
{
	size_t start = out->count;

	for (size_t bit = 0; bit < count; bit++)
		if ((bits >> bit & 1) && names[bit])
			buffer_format(out, "%s%s", out->count > start ? between : "", names[bit]);
	return out->count > start;
}

#define ADD_NAMES(bits, between, ...)                                                              \
	add_bit_names(out, bits, (const char *const[]){ __VA_ARGS__ },                             \
		      sizeof(const char *[]){ __VA_ARGS__ } / sizeof(const char *), between)
