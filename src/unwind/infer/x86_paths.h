/* Finds the row for an address in x86 code by following the instructions, as code_paths.h does
 * where there is a link register. Here the return address is whatever word a return takes. */
#pragma once

#include "unwind/arch/rule.h"
#include "unwind/infer/code_reader.h"

struct x86_question {
	uint64_t pc;
	bool after_call; /* the pc is a return address */
	uint64_t start, end; /* of its function, or both 0 if they are not known */
	bool may_search; /* backwards for its start, which is safe only in a compiler's code */
};

/* Fails unless the code shows the row. */
bool x86_paths_find_row(struct code_reader *code, struct x86_question question,
			struct frame_row *row);

/* The row that holds at `pc` holds from there up to the address returned. */
uint64_t x86_paths_end_of_row(struct code_reader *code, uint64_t pc, const struct frame_row *row);

/* The function that the call before that address names, or 0. */
uint64_t x86_paths_callee_before(struct code_reader *code, uint64_t return_address);

/* Whether any instruction in that range changes the stack pointer. */
bool x86_paths_moves_sp(struct code_reader *code, uint64_t start, uint64_t end);

/* Whether the code at `address` leads straight to a trap. It may make that many calls first. */
bool x86_paths_ends_in_trap(struct code_reader *code, uint64_t address, unsigned calls);
