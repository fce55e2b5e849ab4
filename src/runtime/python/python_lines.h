/* CPython's tables from instructions to lines. */
#pragma once

#include "base/cursor.h"

/* `instruction` is as in struct python_frame_note. Gives 0 if it has no line. */
uint32_t python_line_of(unsigned minor_version, struct cursor table, int64_t first_line,
			int64_t instruction);
