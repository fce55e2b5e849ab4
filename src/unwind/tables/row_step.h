/* The complete, slower way to a caller, which recovers every register that the row describes. */
#pragma once

#include "unwind/arch/rule.h"
#include "unwind/tables/expression.h"

enum evaluation row_step(const struct frame_row *row, const struct frame_state *frame,
			 struct registers *caller);
