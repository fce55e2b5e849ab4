#include "base/prefix_tree.h"

#include "base/groups.h"

/* Of each node's subtree, itself included. */
static uint32_t *sizes_of(const struct prefix_tree *tree)
{
	uint32_t *sizes = allocate_zeroed(tree->nodes.count, sizeof *sizes);

	for (size_t i = tree->nodes.count; i--;) {
		sizes[i]++;
		if (tree->nodes.items[i].parent != NO_PARENT)
			sizes[tree->nodes.items[i].parent] += sizes[i];
	}
	return sizes;
}

static struct groups by_rank(const struct prefix_tree *tree, const uint32_t *ranks,
			     size_t rank_count)
{
	uint32_t *keys = allocate_zeroed(tree->nodes.count, sizeof *keys);

	for (size_t i = 0; i < tree->nodes.count; i++)
		keys[i] = ranks[tree->nodes.items[i].frame];

	struct groups groups = groups_of(keys, tree->nodes.count, rank_count);

	free(keys);
	return groups;
}

/* For each node, how many lie between it and its parent once they are sorted. */
static uint32_t *distances_of(const struct prefix_tree *tree, const uint32_t *ranks,
			      size_t rank_count)
{
	struct groups order = ranks ? by_rank(tree, ranks, rank_count) : (struct groups){ 0 };
	uint32_t *distances = sizes_of(tree);
	uint32_t *filled = allocate_zeroed(tree->nodes.count + 1, sizeof *filled);

	for (size_t i = 0; i < tree->nodes.count; i++) {
		size_t node = ranks ? order.members[i] : i;
		uint32_t size = distances[node], parent = tree->nodes.items[node].parent + 1;

		distances[node] = filled[parent];
		filled[parent] += size;
	}
	free(filled);
	groups_free(&order);
	return distances;
}

uint32_t *prefix_tree_sort(struct prefix_tree *tree, const uint32_t *ranks, size_t rank_count)
{
	const size_t count = tree->nodes.count;

	map_free(&tree->by_parent);

	uint32_t *places = distances_of(tree, ranks, rank_count);
	struct prefix_node *sorted = allocate_zeroed(count, sizeof *sorted);

	for (size_t i = 0; i < count; i++) {
		struct prefix_node node = tree->nodes.items[i];

		node.parent = node.parent == NO_PARENT ? NO_PARENT : places[node.parent];
		places[i] += node.parent + 1;
		sorted[places[i]] = node;
	}
	free(tree->nodes.items);
	tree->nodes.items = sorted;
	tree->nodes.capacity = count;
	return places;
}

void prefix_tree_free(struct prefix_tree *tree)
{
	array_free(&tree->nodes);
	map_free(&tree->by_parent);
}
