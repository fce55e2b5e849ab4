/* The DWARF expressions that unwind tables use, in signal frames, PLTs and realigned frames. */
#pragma once

#include "unwind/arch/arch.h"
#include "unwind/arch/stack_copy.h"

enum evaluation {
	EVALUATED,
	NEEDS_REGISTER, /* one that is not known */
	NEEDS_MEMORY, /* that is not in the copy */
	MALFORMED,
};

struct frame_state {
	const struct arch *arch;
	const struct registers *registers;
	const struct stack_copy *stack;
};

/* `initial`, unless NULL, is pushed first. It takes a bounded number of steps. */
enum evaluation expression_evaluate(struct cursor code, const struct frame_state *frame,
				    const uint64_t *initial, uint64_t *result);
