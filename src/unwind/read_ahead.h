/* Finds the row for an address by running ahead of it.
 *
 * ARM's tables hold only at calls, some compilers leave epilogues out of theirs, and much code has
 * none. But compiled code has the same frame at an instruction by whichever path it gets there. So
 * any path to a return, or to a call that a table covers, shows where the caller's registers are.
 */
#pragma once

#include "unwind/code_reader.h"
#include "unwind/rule.h"

struct call_rows {
	void *context;
	/* The row during the call that returns to `address`, if it is known. */
	bool (*find)(void *context, uint64_t address, struct frame_row *row);
};

/* `after_call` says that the link register no longer holds anything. Fails if no path tells. */
bool read_ahead(struct code_reader *code, const struct call_rows *calls, uint64_t address,
		bool after_call, struct frame_row *row);
