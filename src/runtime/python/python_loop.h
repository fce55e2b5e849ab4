/* What only the instructions of CPython's loop, _PyEval_EvalFrameDefault, can tell. */
#pragma once

#include "base/runtime_hints.h"
#include "runtime/common/loaded_binary.h"

/* The part that the compiler has moved out of the way, which a stripped binary has no symbol for.
 * All zeroes if there is none. */
struct export python_loop_find_cold_part(const struct loaded_binary *python, struct export loop);

/* Fills in the layout's prologue. */
void python_loop_find_prologue(const struct loaded_binary *python, struct export loop,
			       struct python_layout *layout);
