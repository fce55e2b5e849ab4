/* What decoding a chunk gives: the path through the code, as its taken branches. */
#pragma once

#include "itrace/blocks.h"
#include "itrace/chunks.h"

enum step_kind {
	STEP_BRANCH, /* was taken */
	STEP_RUN, /* only instructions, up to `to` */
	STEP_SYNC, /* the path is at `to` */
	STEP_CONTEXT, /* it is of the thread and the space of its time */
	STEP_CYCLES, /* `to` have passed, up to the end of the next branch or run */
	STEP_GAP, /* at `from`, for the enum trace_fault in `to` */
	STEP_SWITCH, /* the code at `from` goes to another stack */
	STEP_TRANSACTION, /* one starts or ends at `from` */
	STEP_SYNTHESIZED, /* an enum synthesized_event, in `flags`, at `from` and with the value
			     `to` */
};

struct step {
	uint64_t time;
	uint64_t from, to;
	uint16_t instructions; /* that follow each other from where the path was, with any branch */
	uint16_t flags; /* enum branch_flag */
	uint8_t kind; /* enum step_kind */
	uint8_t size; /* of the instruction at `from`, or 0 if the branch is none */
	bool is_direct, is_32_bit;
};

/* A long chunk is decoded a part at a time. */
enum { MOST_STEPS_AT_ONCE = 1 << 18 };

/* Set those above the gap, and call path_begin. */
struct path {
	const struct trace *trace;
	const struct chunk *chunk;
	struct block_cache *blocks; /* of the thread that decodes now */

	ARRAY(struct step) steps;
	struct buffer bytes;
	struct trace_context context;
	uint64_t time, ip;
	uint16_t instructions; /* that are in no step yet */
	uint16_t lasting_flags;
	bool is_32_bit, has_ended;
	struct pt_flow *flow; /* for PT, until it has ended */
};

void path_begin(struct path *path);

/* The step gets the time, the mode and the instructions so far. */
static inline void path_add(struct path *path, struct step step)
{
	step.time = path->time;
	step.instructions = path->instructions;
	step.is_32_bit = path->is_32_bit;
	array_push(&path->steps, step);
	path->instructions = 0;
}

/* For something that happens where the path is. */
void path_add_note(struct path *path, enum step_kind kind, unsigned flags, uint64_t value);

/* Goes on to `ip`, through that many instructions and no taken branch. */
static inline void path_run_to(struct path *path, uint64_t ip, unsigned count)
{
	enum { LONGEST_RUN = 256 };

	path->ip = ip;
	path->instructions = (uint16_t)(path->instructions + count);
	if (path->instructions >= LONGEST_RUN)
		path_add(path, (struct step){ .kind = STEP_RUN, .to = ip });
}

/* Time never goes back. */
void path_set_time(struct path *path, uint64_t time);

const struct block *path_find_later_block(struct path *path);

/* Where the path is. Its size is 0 if the code is not known. A switch of stacks in it is noted. */
static inline const struct block *path_block(struct path *path)
{
	const struct block *block =
		block_at(path->blocks, path->context.space, path->ip, path->is_32_bit);

	if (!block->size)
		block = path_find_later_block(path);
	if (block->switches_stacks)
		path_add_note(path, STEP_SWITCH, 0, 0);
	return block;
}

void path_free(struct path *path);
