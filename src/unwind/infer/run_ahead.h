/* Runs interrupted code on from its registers, as far as sums, loads and stores go, until it shows
 * the state of its frame. That is for runtimes, whose frames are regular only between a prologue
 * and an epilogue, and whose stubs move return addresses about. */
#pragma once

#include "unwind/arch/stack_copy.h"
#include "unwind/infer/code_reader.h"

/* From the least telling to the most. */
enum outcome {
	AHEAD_UNCLEAR,
	AHEAD_JUMPS_AWAY, /* to `registers.pc`, which is 0 if it is not known */
	AHEAD_CALLS,
	AHEAD_MAKES_FRAME, /* it has just pointed fp at its saved fp and return address */
	AHEAD_ARRIVES, /* at `goal` */
	AHEAD_RETURNS, /* to `registers.pc` */
};

enum { REMEMBERED_STORES = 12 };

struct ahead {
	enum outcome outcome;
	struct registers registers;
	bool has_left_frame; /* on the way, it has loaded fp, or sp from fp */
	bool sp_is_exact; /* else it has been aligned or the like, and only leads to what was stored
			   */

	const struct arch *arch;
	const struct stack_copy *stack;
	uint64_t first_sp;
	size_t store_count;
	struct store {
		uint64_t address, value;
		bool is_known;
	} stores[REMEMBERED_STORES];
};

struct run_limits {
	unsigned instructions; /* on all paths together */
	uint64_t goal; /* 0 for none. With one, it stays near that, and goes on once it has a frame.
			*/
	bool passes_calls;
	bool arrives_at_branch; /* the first, as if that were the goal */
};

/* Tries both ways of each branch until one tells more than a jump does. */
void run_ahead(struct code_reader *code, const struct registers *start,
	       const struct stack_copy *stack, struct run_limits limits, struct ahead *result);

/* Reads a word of the stack as it would then be. */
bool ahead_read(const struct ahead *ahead, uint64_t address, uint64_t *value);

/* The return address of code that then has no frame, and its caller's sp. */
bool ahead_frameless_return(const struct ahead *ahead, uint64_t *pc, uint64_t *sp);
