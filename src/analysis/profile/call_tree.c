/* Stacks mostly keep to one trunk and leave it a few at a time, so looking at all of them at each
 * fork would be slow. Instead a node's paths are sorted once by how far they agree with one of
 * them. At each fork along that one, only the first few are then looked at. */
#include "analysis/profile/call_tree.h"

enum { PREFETCH_AHEAD = 8 };

#define NO_KEY UINT32_MAX

struct sorted_path {
	struct path path;
	uint32_t agreement; /* in frames */
	uint32_t next_key; /* where it parts from the others */
};

struct builder {
	struct call_tree *tree;
	const struct frame_keys *keys;
	const struct tally_entry *entries;
	ARRAY(struct call_node) candidates;
	uint32_t *candidate_by_key; /* one more than its index, or 0 */
	ARRAY(uint32_t) places; /* by agreement */
};

static uint32_t agreement_of(const struct frame_keys *keys, struct path a, struct path b)
{
	uint32_t same = 1, most = a.length < b.length ? a.length : b.length;

	while (same < most && (a.frames[same] == b.frames[same] ||
			       keys[a.frames[same]].node == keys[b.frames[same]].node))
		same++;
	return same;
}

static void sort_by_agreement(struct builder *builder, struct call_node *node)
{
	struct sorted_path *paths = node->paths, *sorted = node->spare;
	const size_t count = node->path_count;
	const struct path model = paths[count / 2].path;
	uint32_t *places = array_reserve(&builder->places, model.length + 2);

	memset(places, 0, (model.length + 2) * sizeof *places);
	for (size_t i = 0; i < count; i++) {
		/* Each path's frames are somewhere else in memory. */
		if (i + PREFETCH_AHEAD < count)
			__builtin_prefetch(paths[i + PREFETCH_AHEAD].path.frames);
		paths[i].agreement = agreement_of(builder->keys, paths[i].path, model);
		places[paths[i].agreement + 1]++;
	}
	for (uint32_t agreement = 1; agreement <= model.length; agreement++)
		places[agreement] += places[agreement - 1];
	for (size_t i = 0; i < count; i++)
		sorted[places[paths[i].agreement]++] = paths[i];
	node->paths = sorted;
	node->spare = paths;
}

static uint32_t *slot_of(const struct builder *builder, const struct call_node *candidate)
{
	return &builder->candidate_by_key[builder->keys[*candidate->frames].node];
}

/* Adds a path that parts to the candidate for its next frame, and returns that frame's key. */
static uint32_t add_to_candidate(struct builder *builder, const uint32_t *rest,
				 struct weight weight)
{
	uint32_t key = builder->keys[*rest].node;
	uint32_t *slot = &builder->candidate_by_key[key];

	if (!*slot) {
		array_push(&builder->candidates, (struct call_node){ .frames = rest });
		*slot = (uint32_t)builder->candidates.count;
	}
	weight_add(&builder->candidates.items[*slot - 1].total, weight);
	builder->candidates.items[*slot - 1].path_count++;
	return key;
}

/* Ends the node where its first paths end or part, and leaves it only those. Makes a candidate for
 * each child that they go on to, and one for all the other paths, which stay sorted. */
static void weigh_children(struct builder *builder, struct call_node *node)
{
	struct sorted_path *path = node->paths, *end = path + node->path_count;
	const uint32_t depth = path->agreement;
	struct weight rest = node->total;

	builder->candidates.count = 0;
	for (; path < end && path->agreement == depth; path++) {
		struct weight weight = builder->entries[path->path.entry].weight;

		rest.period -= weight.period;
		rest.samples -= weight.samples;
		path->next_key = NO_KEY;
		if (path->path.length == depth)
			weight_add(&node->ending, weight);
		else
			path->next_key =
				add_to_candidate(builder, path->path.frames + depth, weight);
	}
	node->length = depth - node->depth;
	node->path_count = (size_t)(path - node->paths);
	if (path < end)
		array_push(&builder->candidates,
			   (struct call_node){ .frames = path->path.frames + depth,
					       .total = rest,
					       .paths = path,
					       .spare = node->spare + node->path_count,
					       .path_count = (size_t)(end - path),
					       .depth = depth });
}

static int heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;
	int order = COMPARE(b->total.period, a->total.period);

	return order ? order : COMPARE(*a->frames, *b->frames);
}

/* Puts what is left of each child's paths side by side in the parent's spare room. The parent's own
 * room is then the children's spare. */
static void hand_down_paths(const struct builder *builder, const struct call_node parent,
			    struct call_node *children)
{
	const uint32_t depth = parent.depth + parent.length;
	size_t placed = 0;

	for (uint32_t i = 0; i < parent.child_count; i++) {
		if (children[i].paths)
			continue;
		*slot_of(builder, &children[i]) = i + 1;
		children[i].paths = parent.spare + placed;
		children[i].spare = parent.paths + placed;
		placed += children[i].path_count;
		children[i].path_count = 0;
	}
	for (size_t i = 0; placed && i < parent.path_count; i++) {
		uint32_t key = parent.paths[i].next_key;
		uint32_t slot = key == NO_KEY ? 0 : builder->candidate_by_key[key];
		struct path path = parent.paths[i].path;

		if (slot)
			children[slot - 1].paths[children[slot - 1].path_count++].path =
				(struct path){ path.frames + depth, path.length - depth,
					       path.entry };
	}
	for (uint32_t i = 0; i < parent.child_count; i++)
		*slot_of(builder, &children[i]) = 0;
}

/* Makes children of the candidates that weigh enough. */
static void adopt_children(struct builder *builder, uint32_t parent, double least)
{
	struct call_tree *tree = builder->tree;
	uint32_t first_child = (uint32_t)tree->nodes.count;

	array_for_each (candidate, &builder->candidates) {
		*slot_of(builder, candidate) = 0;
		candidate->parent = parent;
		if ((double)candidate->total.period >= least)
			array_push(&tree->nodes, *candidate);
	}

	struct call_node *node = &tree->nodes.items[parent];
	struct call_node *children = tree->nodes.items + first_child;

	node->first_child = first_child;
	node->child_count = (uint32_t)tree->nodes.count - first_child;
	qsort(children, node->child_count, sizeof *children, heaviest_first);
	hand_down_paths(builder, *node, children);
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, const struct row *row,
		     uint64_t whole)
{
	const struct graph_settings *graph = &profile->settings.graph;
	const size_t count = row->paths.count;
	struct sorted_path *room = reallocate(NULL, 2 * count, sizeof *room);
	struct call_node top = { .paths = room, .spare = room + count, .path_count = count };
	struct builder builder = {
		.tree = tree,
		.keys = profile->frames.frames.items,
		.entries = profile->tally.entries.items,
		.candidate_by_key =
			allocate_zeroed(profile->frames.node_labels.count, sizeof(uint32_t)),
	};

	for (size_t i = 0; i < count; i++) {
		room[i] = (struct sorted_path){ .path = row->paths.items[i] };
		weight_add(&top.total, builder.entries[room[i].path.entry].weight);
	}
	*tree = (struct call_tree){ 0 };
	array_push(&tree->nodes, top);
	for (uint32_t index = 0; count && index < tree->nodes.count; index++) {
		struct call_node *node = &tree->nodes.items[index];

		if (index && !node->depth)
			sort_by_agreement(&builder, node);
		weigh_children(&builder, node);

		uint64_t base = graph->style == GRAPH_FRACTAL
					? node->total.period - node->ending.period
					: whole;

		adopt_children(&builder, index, (double)base * graph->threshold / 100);
	}
	array_free(&builder.candidates);
	array_free(&builder.places);
	free(builder.candidate_by_key);
	free(room);
}

void call_tree_free(struct call_tree *tree)
{
	array_free(&tree->nodes);
}
