#include "profile/call_tree.h"

enum { PREFETCH_AHEAD = 8 };

static uint32_t branch_of(const struct profile *profile, uint32_t frame)
{
	return profile->frames.frames.items[frame].branch;
}

/* Gives the node all the frames that its paths have in common, and moves the paths past them. */
static void take_common_frames(struct call_tree *tree, const struct profile *profile,
			       struct call_node *node)
{
	struct path *paths = tree->paths.items + node->first_path;
	uint32_t common = paths->length;

	node->frames = paths->frames;
	for (size_t i = 1; i < node->path_count && common > 1; i++) {
		const uint32_t *frames = paths[i].frames;
		uint32_t same = 1, most = paths[i].length < common ? paths[i].length : common;

		while (same < most &&
		       branch_of(profile, frames[same]) == branch_of(profile, node->frames[same]))
			same++;
		common = same;
	}
	node->length = common;
	for (size_t i = 0; i < node->path_count; i++) {
		paths[i].frames += common;
		paths[i].length -= common;
	}
}

/* Makes a candidate for each branch that the node's paths go on to. */
static void weigh_branches(struct call_tree *tree, const struct profile *profile,
			   struct call_node *node)
{
	tree->candidates.count = 0;
	for (size_t i = 0; i < node->path_count; i++) {
		const struct path *path = &tree->paths.items[node->first_path + i];
		struct weight weight = profile->tally.entries.items[path->entry].weight;

		/* Each path's frames are somewhere else in memory. */
		if (i + PREFETCH_AHEAD < node->path_count)
			__builtin_prefetch(path[PREFETCH_AHEAD].frames);
		if (!path->length) {
			weight_add(&node->ending, weight);
			continue;
		}

		uint32_t *slot = &tree->candidate_by_branch[branch_of(profile, *path->frames)];

		if (!*slot) {
			array_push(&tree->candidates, (struct call_node){ .frames = path->frames });
			*slot = (uint32_t)tree->candidates.count;
		}
		weight_add(&tree->candidates.items[*slot - 1].total, weight);
		tree->candidates.items[*slot - 1].path_count++;
	}
}

static int heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	int order = COMPARE(b->total.period, a->total.period);

	return order ? order : COMPARE(*a->frames, *b->frames);
}

/* Makes children of the candidates that weigh enough, and puts each one's paths side by side. */
static void adopt_branches(struct call_tree *tree, const struct profile *profile, uint32_t parent,
			   double least)
{
	const struct call_node node = tree->nodes.items[parent];
	size_t first_child = tree->nodes.count, placed = 0;

	array_for_each (candidate, &tree->candidates) {
		tree->candidate_by_branch[branch_of(profile, *candidate->frames)] = 0;
		if ((double)candidate->total.period >= least)
			array_push(&tree->nodes, *candidate);
	}

	struct call_node *children = tree->nodes.items + first_child;
	uint32_t count = (uint32_t)(tree->nodes.count - first_child);

	qsort(children, count, sizeof *children, heaviest_first);
	for (uint32_t i = 0; i < count; i++) {
		tree->candidate_by_branch[branch_of(profile, *children[i].frames)] = i + 1;
		children[i].parent = parent;
		children[i].first_path = node.first_path + placed;
		placed += children[i].path_count;
		children[i].path_count = 0;
	}
	for (size_t i = 0; count && i < node.path_count; i++) {
		const struct path *path = &tree->paths.items[node.first_path + i];
		uint32_t slot =
			path->length ? tree->candidate_by_branch[branch_of(profile, *path->frames)]
				     : 0;

		if (slot)
			tree->sorted.items[children[slot - 1].first_path +
					   children[slot - 1].path_count++] = *path;
	}
	memcpy(tree->paths.items + node.first_path, tree->sorted.items + node.first_path,
	       placed * sizeof(struct path));
	for (uint32_t i = 0; i < count; i++)
		tree->candidate_by_branch[branch_of(profile, *children[i].frames)] = 0;
	tree->nodes.items[parent].first_child = (uint32_t)first_child;
	tree->nodes.items[parent].child_count = count;
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, const struct row *row,
		     uint64_t whole)
{
	const struct graph_settings *graph = &profile->settings.graph;
	struct call_node top = { .path_count = row->paths.count };

	*tree = (struct call_tree){ 0 };
	tree->candidate_by_branch =
		allocate_zeroed(profile->frames.branch_labels.count, sizeof(uint32_t));
	array_reserve(&tree->paths, row->paths.count);
	array_reserve(&tree->sorted, row->paths.count);
	array_for_each (path, &row->paths) {
		array_push(&tree->paths, *path);
		weight_add(&top.total, profile->tally.entries.items[path->entry].weight);
	}
	array_push(&tree->nodes, top);
	for (uint32_t index = 0; index < tree->nodes.count; index++) {
		struct call_node *node = &tree->nodes.items[index];

		if (index)
			take_common_frames(tree, profile, node);
		weigh_branches(tree, profile, node);

		uint64_t base = graph->style == GRAPH_FRACTAL
					? node->total.period - node->ending.period
					: whole;

		adopt_branches(tree, profile, index, (double)base * graph->threshold / 100);
	}
}

void call_tree_free(struct call_tree *tree)
{
	array_free(&tree->nodes);
	array_free(&tree->paths);
	array_free(&tree->sorted);
	array_free(&tree->candidates);
	free(tree->candidate_by_branch);
}
