#include "analysis/profile/recursion.h"

#include <stdbool.h>

/* With inlined frames, a parser or a visitor takes a few dozen to come round. */
enum { LONGEST_CYCLE = 32 };

struct folded_node {
	uint32_t on_path, most_on_path; /* of the nodes that have become this one */
	uint32_t cycle; /* the length of the longest that ends here */
};

static bool is_frame(const struct prefix_node *nodes, uint32_t node)
{
	return nodes[node].parent != NO_PARENT;
}

/* Whether `count` frames from `inner` up are the same as those from `outer` up. */
static bool agree(const struct prefix_node *nodes, uint32_t inner, uint32_t outer, uint32_t count)
{
	for (; count && is_frame(nodes, outer) && nodes[inner].frame == nodes[outer].frame;
	     count--) {
		inner = nodes[inner].parent;
		outer = nodes[outer].parent;
	}
	return !count;
}

/* The node that ended the first round, if `frame` under `parent` would end a second. */
static uint32_t find_cycle(const struct prefix_node *nodes, uint32_t parent, uint32_t frame,
			   uint32_t *length)
{
	uint32_t node = parent;

	for (*length = 1; *length <= LONGEST_CYCLE && is_frame(nodes, node); ++*length) {
		if (nodes[node].frame == frame &&
		    agree(nodes, parent, nodes[node].parent, *length - 1))
			return node;
		node = nodes[node].parent;
	}
	return NO_PARENT;
}

static uint32_t *repeats_of(const struct prefix_tree *tree, const struct folded_node *folded)
{
	uint32_t *repeats = allocate_zeroed(tree->nodes.count, sizeof *repeats);

	for (uint32_t end = 0; end < tree->nodes.count; end++)
		for (uint32_t node = end, left = folded[end].cycle; left--;
		     node = tree->nodes.items[node].parent)
			repeats[node] = (uint32_t)size_max(repeats[node], folded[end].most_on_path);
	return repeats;
}

struct folded_tree fold_recursion(const struct prefix_tree *sorted)
{
	const struct prefix_node *nodes = sorted->nodes.items;
	struct folded_tree out = { .places =
					   allocate_zeroed(sorted->nodes.count, sizeof(uint32_t)) };
	struct folded_node *folded = allocate_zeroed(sorted->nodes.count, sizeof *folded);

	for (uint32_t i = 0; i < sorted->nodes.count; i++) {
		uint32_t parent = is_frame(nodes, i) ? out.places[nodes[i].parent] : NO_PARENT;
		uint32_t length = 0;
		uint32_t node =
			parent >= out.tree.nodes.count
				? NO_PARENT
				: find_cycle(out.tree.nodes.items, parent, nodes[i].frame, &length);

		for (uint32_t left = i - 1; left != nodes[i].parent; left = nodes[left].parent)
			folded[out.places[left]].on_path--;
		if (node == NO_PARENT)
			node = prefix_tree_child(&out.tree, parent, nodes[i].frame);
		else
			folded[node].cycle = (uint32_t)size_max(folded[node].cycle, length);
		out.places[i] = node;
		if (++folded[node].on_path > folded[node].most_on_path)
			folded[node].most_on_path++;
	}
	out.repeats = repeats_of(&out.tree, folded);
	free(folded);
	return out;
}
