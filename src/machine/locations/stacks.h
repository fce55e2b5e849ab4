/* Turns walked addresses into a stack of locations, and classifies a chain that does not say why it
 * ends. */
#pragma once

#include "machine/locations/locations.h"

/* How a chain that does not say why it ends is classified. */
enum chain_origin {
	CHAIN_OF_FRAME_POINTERS,
	CHAIN_OF_CALLS, /* from the hardware's record of them */
	CHAIN_OF_CALLS_FULL, /* and as long as that can be */
};

/* `limit` is the one that it was walked with. The result lasts until the next call. */
struct stack stack_of_walk(struct locations *locations, const struct walked_stack *walked,
			   const struct process *process, enum chain_origin kind, size_t limit);
