/* What only the instructions of CPython's loop, _PyEval_EvalFrameDefault, can tell. */
#pragma once

#include "runtime/common/loaded_binary.h"

/* With the binary's own addresses. */
struct python_loop {
	/* What the compiler has moved out of the way, which a stripped binary has no symbol for.
	 * Only where the loop's native frames are counted; and the rest only where there are
	 * cframes. */
	struct export cold_part;
	struct export prologue; /* from where it has its native frame, of that size */
	uint16_t frame_size;
};

/* Each binary's is looked at once. */
const struct python_loop *python_loop_of(const struct loaded_binary *python, struct export loop,
					 bool has_cframes);
