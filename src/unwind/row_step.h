/* The complete, slower way to a caller, which recovers every register that the row describes. */
#pragma once

#include "unwind/expression.h"
#include "unwind/rule.h"

enum evaluation row_step(const struct frame_row *row, const struct frame_state *frame,
			 struct registers *caller);
