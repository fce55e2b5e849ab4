#include "runtime/v8/v8_positions.h"

/* Both fields are stored as one more. The lowest bit marks a position in V8's own source. */
struct v8_position v8_position_unpack(uint64_t packed)
{
	enum { OFFSET_BITS = 30, INLINING_BITS = 16 };

	return (struct v8_position){
		packed & 1 ? -1 : (int64_t)(packed >> 1 & ((1U << OFFSET_BITS) - 1)) - 1,
		(int32_t)(packed >> (1 + OFFSET_BITS) & ((1U << INLINING_BITS) - 1)) - 1,
	};
}

static uint64_t zigzag(struct cursor *table)
{
	uint64_t value = cursor_uleb(table);

	return value >> 1 ^ -(value & 1);
}

/* Each entry has how the offset and the position change. The first is stored inverted unless the
 * entry starts a statement. Offsets start at -1. */
struct v8_position v8_position_at(struct cursor table, int64_t code_offset)
{
	uint64_t offset = UINT64_MAX, packed = 0;

	while (table.left) {
		uint64_t change = zigzag(&table);

		offset += (int64_t)change < 0 ? ~change : change;
		if ((int64_t)offset > code_offset)
			break;
		packed += zigzag(&table);
	}
	return v8_position_unpack(packed);
}

int64_t v8_baseline_bytecode_at(struct cursor table, struct cursor bytecode,
				const struct v8_bytecode_sizes *sizes, uint64_t code_offset)
{
	enum {
		LAST_PREFIX = 3
	}; /* the even ones double the operands, and the odd ones quadruple them */
	const size_t size = bytecode.left;
	uint64_t end = cursor_uleb(&table);

	while (code_offset >= end && table.left && bytecode.left) {
		size_t offset = size - bytecode.left, scale = 0;
		uint8_t code = cursor_u8(&bytecode);

		end += cursor_uleb(&table);
		if (code_offset < end)
			return (int64_t)offset;
		if (code <= LAST_PREFIX) {
			scale = 1U + code % 2;
			code = cursor_u8(&bytecode);
		}
		if (code >= sizes->row_size)
			break;
		cursor_take(&bytecode, sizes->rows[scale * sizes->row_size + code] - UINT64_C(1));
	}
	return -1;
}
