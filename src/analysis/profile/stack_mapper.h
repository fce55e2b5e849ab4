/* Turns a tally's stacks of locations into stacks of a view's own frames, inlined ones too. Each
 * node of the tally is looked at once, however many stacks go through it. */
#pragma once

#include "analysis/profile/tally.h"

/* Set the members above the gap, and leave the rest as zeroes. */
struct stack_mapper {
	const struct tally *tally;
	struct session *session; /* its locations have their names */
	struct prefix_tree *tree; /* that the stacks go into */
	/* Is asked once for each frame. */
	uint32_t (*number_frame)(void *context, struct frame_ref frame);
	void *context;

	uint32_t root_end; /* 1 more than the node that they go under */
	uint32_t *
		mapped; /* by the tally's node: 1 more than the view's, if that is under the root */
	struct mapped_location *locations;
	ARRAY(uint32_t) numbers;
	struct stack_room pending;
	struct frame_refs frames;
};

/* Later stacks go under a new root, which has `key` for its frame. Returns that node. */
uint32_t stack_mapper_add_root(struct stack_mapper *mapper, uint32_t key);

/* The innermost node, which for an empty stack is the root. */
uint32_t stack_mapper_map(struct stack_mapper *mapper, uint32_t stack);

/* The same, but an empty stack has the entry's own location in its place. */
uint32_t stack_mapper_map_entry(struct stack_mapper *mapper, const struct tally_entry *entry);

void stack_mapper_free(struct stack_mapper *mapper);
