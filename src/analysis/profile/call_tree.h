/* The stacks under one row, merged. Nodes below the threshold are never built, which is what
 * makes a tree for every row affordable. */
#pragma once

#include "analysis/profile/profile.h"

struct call_frame {
	uint32_t index; /* into the frame table */
	uint32_t repeats; /* see recursion.h */
};

/* A run of frames in which no stack ends or parts from the others. */
struct call_node {
	const struct call_frame *frames;
	uint32_t length;
	uint32_t parent;
	uint32_t first_child, child_count; /* heaviest first */
	struct weight total;
	struct weight ending; /* of the stacks that end with this node */
};

struct call_tree {
	ARRAY(struct call_node) nodes; /* the first has no frames, and is the parent of all roots */
	struct arena frames;
};

/* The threshold is a share of `whole`, unless the graph is fractal. */
void call_tree_build(struct call_tree *tree, const struct profile *profile, const struct row *row,
		     uint64_t whole);

void call_tree_free(struct call_tree *tree);
