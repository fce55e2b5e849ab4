#include "analysis/profile/stack_tree.h"

#include "analysis/profile/recursion.h"

/* Frees `places`. */
static void move_entries(struct stack_tree *stacks, uint32_t *places)
{
	array_for_each (entry, &stacks->entries)
		entry->node = places[entry->node];
	free(places);
}

static void fold(struct stack_tree *stacks, struct prefix_tree *tree)
{
	struct folded_tree folded = fold_recursion(tree);

	prefix_tree_free(tree);
	*tree = folded.tree;
	move_entries(stacks, folded.places);

	uint32_t *places = prefix_tree_sort(tree, NULL, 0);

	stacks->repeats = allocate_zeroed(tree->nodes.count, sizeof *stacks->repeats);
	for (size_t node = 0; node < tree->nodes.count; node++)
		stacks->repeats[places[node]] = folded.repeats[node];
	free(folded.repeats);
	move_entries(stacks, places);
}

static void copy_nodes(struct stack_tree *stacks, const struct prefix_tree *tree)
{
	struct stack_node *nodes = allocate_zeroed(tree->nodes.count + 1, sizeof *nodes);

	stacks->nodes = nodes;
	stacks->node_count = (uint32_t)tree->nodes.count;
	for (uint32_t i = stacks->node_count; i--;) {
		nodes[i].parent = tree->nodes.items[i].parent;
		nodes[i].frame = tree->nodes.items[i].frame;
		if (!nodes[i].end)
			nodes[i].end = i + 1;
		if (nodes[i].parent != NO_PARENT && !nodes[nodes[i].parent].end)
			nodes[nodes[i].parent].end = nodes[i].end;
	}
}

static void sort_entries(struct stack_tree *stacks)
{
	const size_t count = stacks->entries.count;
	struct stack_entry *sorted = allocate_zeroed(count, sizeof *sorted);

	array_for_each (entry, &stacks->entries)
		stacks->nodes[entry->node].first_entry++;
	for (uint32_t i = 0; i < stacks->node_count; i++)
		stacks->nodes[i + 1].first_entry += stacks->nodes[i].first_entry;
	for (size_t i = count; i--;)
		sorted[--stacks->nodes[stacks->entries.items[i].node].first_entry] =
			stacks->entries.items[i];
	free(stacks->entries.items);
	stacks->entries.items = sorted;
	stacks->entries.capacity = count;
}

void stack_tree_finish(struct stack_tree *stacks, struct prefix_tree *tree,
		       const struct tally *tally, bool folds_recursion)
{
	move_entries(stacks, prefix_tree_sort(tree, NULL, 0));
	if (folds_recursion)
		fold(stacks, tree);
	copy_nodes(stacks, tree);
	prefix_tree_free(tree);
	sort_entries(stacks);

	struct weight *before = allocate_zeroed(stacks->entries.count + 1, sizeof *before);

	for (size_t i = 0; i < stacks->entries.count; i++) {
		before[i + 1] = tally->entries.items[stacks->entries.items[i].source].weight;
		weight_add(&before[i + 1], before[i]);
	}
	stacks->weights_before = before;
}

void stack_tree_free(struct stack_tree *stacks)
{
	free(stacks->nodes);
	free(stacks->repeats);
	array_free(&stacks->entries);
	free(stacks->weights_before);
}
