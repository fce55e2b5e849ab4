/* HotSpot's numbers of one to five bytes, as in Pack200: a byte of 192 or more is not the last. */
#pragma once

#include "runtime/hotspot/vm_layout.h"

/* Since 20, each byte is stored as one more, so that none is 0. */
static inline uint32_t packed_unsigned(const struct vm_layout *layout, struct cursor *bytes)
{
	enum { FIRST_HIGH_BYTE = 192, MOST_BYTES = 5, BITS_A_BYTE = 6 };
	uint32_t sum = 0, excess = layout->major_version >= 20, byte = FIRST_HIGH_BYTE;

	for (unsigned i = 0; i < MOST_BYTES && byte >= FIRST_HIGH_BYTE; i++) {
		byte = cursor_u8(bytes);
		sum += (byte - excess) << (BITS_A_BYTE * i);
	}
	return sum;
}

static inline int32_t packed_signed(const struct vm_layout *layout, struct cursor *bytes)
{
	uint32_t value = packed_unsigned(layout, bytes);

	return (int32_t)(value >> 1 ^ -(value & 1));
}
