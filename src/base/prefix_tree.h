/* Stacks of numbers, merged from the root. All zeroes is an empty one. */
#pragma once

#include "base/array.h"
#include "base/map.h"

/* Stands for the empty stack. One more than it is 0. */
#define NO_PARENT MAP_ABSENT

struct prefix_node {
	uint32_t parent, frame;
};

struct prefix_tree {
	ARRAY(struct prefix_node) nodes; /* each comes after its parent */
	struct map by_parent;
};

/* Most nodes come right after their parent, and need no place in the map. So that grows with the
 * stacks, and not with their frames. */
static inline uint32_t prefix_tree_child(struct prefix_tree *tree, uint32_t parent, uint32_t frame)
{
	uint32_t child = parent + 1;

	if (child < tree->nodes.count &&
	    (tree->nodes.items[child].parent != parent || tree->nodes.items[child].frame != frame))
		child = map_number(&tree->by_parent, parent, frame, tree->nodes.count);
	if (child == tree->nodes.count)
		array_push(&tree->nodes, (struct prefix_node){ parent, frame });
	return child;
}

/* Puts the nodes in depth-first order, after which none can be added. Siblings go by the ranks of
 * their frames, which are below `rank_count`, or without those by age. Returns the new number of
 * each node, which the caller frees. */
uint32_t *prefix_tree_sort(struct prefix_tree *tree, const uint32_t *ranks, size_t rank_count);

void prefix_tree_free(struct prefix_tree *tree);
