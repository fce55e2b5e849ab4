/* How to get from a frame to its caller, at one address.
 *
 *      |  caller's frame  |
 *      +------------------+ <- CFA: the caller's stack pointer, = sp or fp + cfa_offset
 *      |  return address  |    at CFA + return_offset
 *      |  caller's fp     |    at CFA + fp_offset, if saved
 *      |  ...             |
 *      +------------------+ <- sp
 *
 * Nearly all code is described by those three numbers. `row` has the whole truth for the rest. */
#pragma once

#include "unwind/arch/arch.h"

enum recovery {
	RECOVER_SAME, /* the register still has the caller's value */
	RECOVER_UNDEFINED,
	RECOVER_AT_OFFSET, /* saved at CFA + number */
	RECOVER_IS_OFFSET, /* equal to CFA + number */
	RECOVER_IN_REGISTER, /* `number` is the register that has it */
	RECOVER_AT_EXPRESSION, /* `number` is the expression's size */
	RECOVER_IS_EXPRESSION,
};

struct register_rule {
	const uint8_t *expression;
	int32_t number;
	uint32_t recovery;
};

/* One row of DWARF's call frame table. It has no padding, so rows can be compared as bytes. */
struct frame_row {
	/* RECOVER_IS_OFFSET or RECOVER_AT_OFFSET from cfa_register, or RECOVER_IS_EXPRESSION. */
	struct register_rule cfa;
	struct register_rule registers[REGISTER_COUNT];
	uint32_t cfa_register;
	uint16_t return_register;
	uint8_t is_signal_frame;
	uint8_t swapped; /* the byte order of the expressions */
};

enum rule_kind {
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_FROM_ROW,
	RULE_INFERRED, /* as RULE_FROM_ROW, but read from the code, so its result is checked */
	RULE_ROOT, /* a thread starts here */
	RULE_CLONE, /* the root in the child, where the result is 0; else as RULE_FROM_ROW */
	RULE_GO_SWITCH, /* as RULE_FROM_ROW before the switch of stacks that its role names */
	/* The rest have no row. */
	RULE_NO_INFO, /* a binary has code here, but does not say how to unwind it */
	RULE_GENERATED_CODE, /* code that no file holds */
	RULE_BINARY_MISSING,
	RULE_HALF_SWITCHED, /* a throw is replacing the saved registers with the handler's */
	RULE_NOT_CODE,
};

/* The functions of Go's runtime that a walk must know. g0 is the stack of the thread itself. */
enum go_role {
	GO_ORDINARY,
	GO_SYSTEMSTACK, /* runs a function on g0, and comes back */
	GO_ASMCGOCALL, /* the same for C */
	GO_CGOCALLBACK, /* goes back from C to the goroutine */
	GO_MORESTACK, /* these two leave the goroutine as if they had returned */
	GO_MCALL,
	GO_SCHEDULE, /* whatever goroutine the thread has now is not the one that called this */
};

struct unwind_rule {
	uint8_t kind;
	/* No call ends here, and a function or a fiber's exit starts at the next address. So a
	 * return address that leads here was planted, for a signal handler or a new fiber. */
	bool planted;
	/* A call ends here, and the code after it leads straight to a trap. */
	bool never_returns;
	bool keeps_fp; /* though its row does without */
	uint8_t go_role;
	uint8_t unused[7]; /* rules are compared as bytes, so there is no padding */
	int32_t cfa_offset;
	int32_t return_offset;
	int32_t fp_offset; /* 0 when fp is unchanged */
	struct frame_row row;
};

/* Fills in the rest of `rule` from its row. */
void unwind_rule_reduce(struct unwind_rule *rule, const struct arch *arch);

/* Whether fp is saved just below the return address. */
static inline bool unwind_rule_has_record(const struct unwind_rule *rule, const struct arch *arch)
{
	return rule->row.registers[arch->fp].recovery == RECOVER_AT_OFFSET &&
	       rule->row.registers[rule->row.return_register].recovery == RECOVER_AT_OFFSET &&
	       (int64_t)rule->fp_offset + arch->word_size == rule->return_offset;
}

static inline bool frame_row_is_root(const struct frame_row *row)
{
	return row->registers[row->return_register].recovery == RECOVER_UNDEFINED;
}

static inline bool frame_row_keeps_link_in_place(const struct frame_row *row,
						 const struct arch *arch)
{
	return row->return_register == arch->link &&
	       row->registers[arch->link].recovery == RECOVER_SAME;
}

void frame_row_of_root(struct frame_row *row, const struct arch *arch);

/* The row of code that has `size` bytes on the stack, counting any return address that its call
 * pushed, and has changed no register that its caller needs. */
void frame_row_of_frameless_code(struct frame_row *row, const struct arch *arch, int32_t size);
