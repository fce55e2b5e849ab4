/* V8's tables from offsets in code to places in the source. */
#pragma once

#include "base/cursor.h"

struct v8_position {
	int64_t offset; /* in the script; negative if it is not known */
	int32_t inlining; /* negative in the outermost function */
};

struct v8_position v8_position_unpack(uint64_t packed);

/* That of the last entry that starts at or before `code_offset`. */
struct v8_position v8_position_at(struct cursor table, int64_t code_offset);

/* The sizes of bytecodes: a row for each of the three scales of operands. */
struct v8_bytecode_sizes {
	uint8_t rows[3 * 256];
	size_t row_size; /* 0 if they are not known */
};

/* The offset of the bytecode that baseline code is running, or -1 in its prologue. `table` has the
 * size of that, and then that of each bytecode's instructions. */
int64_t v8_baseline_bytecode_at(struct cursor table, struct cursor bytecode,
				const struct v8_bytecode_sizes *sizes, uint64_t code_offset);
