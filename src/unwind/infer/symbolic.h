/* Runs instructions on values that are not known, and says what each register then holds in terms
 * of the registers and memory at the start. */
#pragma once

#include "unwind/arch/instruction.h"
#include "unwind/arch/rule.h"

/* What a value is based on, if not on a register. */
enum {
	BASE_ZERO = REGISTER_COUNT,
	BASE_BACK_CHAIN, /* the word at sp, where that is the caller's sp */
	BASE_STALE_LINK, /* what a call left in the link register */
	BASE_UNKNOWN,
};

/* base + offset or, if loaded, the word at that address. */
struct value {
	int64_t offset;
	uint8_t base;
	bool is_loaded;
};

enum { MOST_REMEMBERED_STORES = 32 };

struct symbolic {
	const struct arch *arch;
	struct value registers[REGISTER_COUNT];
	size_t store_count;
	struct stack_store {
		struct value address, value;
	} stores[MOST_REMEMBERED_STORES];
	/* No function does that, so the path has run past a call that never returns, into another.
	 */
	bool has_saved_stale_link;
	int64_t forgotten_from, forgotten_to; /* the offsets of the stores that did not fit */
};

void symbolic_start(struct symbolic *state, const struct arch *arch);
void symbolic_clobber(struct symbolic *state, uint64_t registers);

/* Steps over a call. */
void symbolic_return(struct symbolic *state);

/* Does all but pass on control. */
void symbolic_run(struct symbolic *state, const struct instruction *instruction);

/* The registers that running it changes. */
uint64_t instruction_outputs(const struct instruction *instruction);

/* Whether what a register held at the start has been stored on the stack. */
bool symbolic_has_saved(const struct symbolic *state, unsigned number);

/* Unwinds one frame. Fails for a row with expressions. */
bool symbolic_unwind(struct symbolic *state, const struct frame_row *row);

/* The row for the start, if the state is now that of the caller, with the return address in the
 * link register. Fails if that does not add up. */
bool symbolic_to_row(const struct symbolic *state, struct frame_row *row);

/* The row for now, if the start was that of the function. */
bool symbolic_to_row_from_entry(const struct symbolic *state, struct frame_row *row);

/* The rule for a register that ends up as `value`, in a frame whose CFA is `cfa`. */
struct register_rule symbolic_rule_for(struct value value, unsigned number, struct value cfa);

/* Where what a register held at the start is now. An offset is from the sp at the start. */
struct register_rule symbolic_where_saved(const struct symbolic *state, unsigned number);

struct value symbolic_load(const struct symbolic *state, struct value address);

/* Unknown for a number that is no register's. */
struct value symbolic_register(const struct symbolic *state, unsigned number);
