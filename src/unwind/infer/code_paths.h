/* Finds the row for an address by following the code around it.
 *
 * ARM's tables hold only at calls, some compilers leave epilogues out of theirs, and much code has
 * none. But compiled code has the same frame at an instruction by whichever path it gets there. So
 * any one path shows where the caller's registers are: a path on to a return or to a call that a
 * table covers, or a path from the start of the function. */
#pragma once

#include "unwind/arch/rule.h"
#include "unwind/infer/code_reader.h"

struct syscall_rows {
	void *context;
	/* The row during the call that returns to `address`, if it is known. */
	bool (*find)(void *context, uint64_t address, struct frame_row *row);
};

enum path_result {
	PATH_NOT_FOUND,
	PATH_FOUND,
	PATH_LOSES_LINK, /* the function makes calls without keeping its return address */
};

/* `after_call` says that `address` is a return address. */
enum path_result code_paths_read_ahead(struct code_reader *code, const struct syscall_rows *calls,
				       uint64_t address, bool after_call, struct frame_row *row);
bool code_paths_read_from(struct code_reader *code, uint64_t start, uint64_t address,
			  bool after_call, struct frame_row *row);
