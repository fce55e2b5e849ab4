/* Stacks of numbers, merged from the root. All zeroes is an empty one. */
#pragma once

#include "base/array.h"
#include "base/map.h"

#define NO_PARENT MAP_ABSENT

struct prefix_node {
	uint32_t parent, frame;
};

struct prefix_tree {
	ARRAY(struct prefix_node) nodes; /* each comes after its parent */
	struct map by_parent;
};

static inline uint32_t prefix_tree_child(struct prefix_tree *tree, uint32_t parent, uint32_t frame)
{
	uint32_t *child = map_slot(&tree->by_parent, parent, frame);

	if (*child == MAP_ABSENT) {
		*child = (uint32_t)tree->nodes.count;
		array_push(&tree->nodes, (struct prefix_node){ parent, frame });
	}
	return *child;
}

static inline void prefix_tree_free(struct prefix_tree *tree)
{
	array_free(&tree->nodes);
	map_free(&tree->by_parent);
}
