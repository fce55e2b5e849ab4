/* A row's tree is a merge of parts of the profile's stacks. As in perf, a sample's own row gets its
 * whole stack, and each other row on it gets the rest from there on. */
#include "analysis/profile/call_tree.h"

#include "base/prefetch.h"

enum { PREFETCH_AHEAD = 16 };

/* Stacks that have come as far as one node. */
struct strand {
	uint32_t node;
	uint32_t candidate;
	struct weight weight;
	/* On the way to callees: the row's own entries under the node, and whether the strand is
	 * those or all the others. */
	struct entry_range own;
	bool is_own;
};

struct strands {
	struct strand *items;
	size_t count, capacity;
};

struct candidate {
	uint32_t frame, index;
	struct weight total;
	uint32_t child; /* or 0, if it is too light */
	uint32_t strand_count;
};

struct builder {
	struct call_tree *tree;
	const struct stack_tree *stacks;
	const struct frame_keys *keys;
	bool goes_to_callees;
	struct members own;
	struct weight *own_before; /* by own entry, and one more */
	ARRAY(struct strands) waiting; /* by node of the tree */
	ARRAY(struct call_frame) run;

	/* What one step gives. */
	struct strands next;
	ARRAY(struct candidate) candidates;
	uint32_t *candidate_by_key; /* one more than its index, or 0 */
	struct weight ending;
	bool has_ending;
};

static const struct stack_node *node_at(const struct builder *builder, uint32_t node)
{
	return &builder->stacks->nodes[node];
}

static uint32_t node_of_own(const struct builder *builder, uint32_t own)
{
	return builder->stacks->entries.items[builder->own.items[own]].node;
}

static uint32_t add_candidate(struct builder *builder, uint32_t frame)
{
	const uint32_t index = (uint32_t)builder->candidates.count;

	array_push(&builder->candidates, (struct candidate){ frame, .index = index });
	return index + 1;
}

/* It is the inner loop, and must keep the strand in registers. */
static inline __attribute__((always_inline)) void go_on(struct builder *builder,
							struct strand strand)
{
	uint32_t frame = node_at(builder, strand.node)->frame;
	uint32_t *slot = &builder->candidate_by_key[builder->keys[frame].node];

	if (!*slot)
		*slot = add_candidate(builder, frame);
	strand.candidate = *slot - 1;

	struct candidate *candidate = &builder->candidates.items[strand.candidate];

	weight_add(&candidate->total, strand.weight);
	/* On the way to callers, siblings meet. */
	if (!builder->goes_to_callees && builder->next.count &&
	    array_last(&builder->next)->node == strand.node) {
		weight_add(&array_last(&builder->next)->weight, strand.weight);
		return;
	}
	candidate->strand_count++;
	array_push(&builder->next, strand);
}

static void end_here(struct builder *builder, struct weight weight)
{
	weight_add(&builder->ending, weight);
	builder->has_ending = true;
}

/* Takes those before `entry` off the start of `own`. */
static struct entry_range take_own(const struct builder *builder, struct entry_range *own,
				   uint32_t entry)
{
	const uint32_t first = own->first;

	for (uint32_t end = own->end; own->first < end;) {
		uint32_t middle = own->first + (end - own->first) / 2;

		if (builder->own.items[middle] < entry)
			own->first = middle + 1;
		else
			end = middle;
	}
	return (struct entry_range){ first, own->first };
}

/* Gives the strand its part of those entries. Returns how many that is. */
static inline uint32_t weigh(const struct builder *builder, struct strand *strand,
			     struct entry_range entries, struct entry_range *own)
{
	take_own(builder, own, entries.first);
	strand->own = take_own(builder, own, entries.end);
	strand->weight = weight_of_range(builder->own_before, strand->own);
	if (strand->is_own)
		return strand->own.end - strand->own.first;
	strand->weight = weight_less(weight_of_range(builder->stacks->weights_before, entries),
				     strand->weight);
	return entries.end - entries.first - (strand->own.end - strand->own.first);
}

/* Of `child` and its later siblings, the one that has `target` under it. Either way to it may be
 * long, so this takes both. */
static uint32_t child_towards(const struct builder *builder, uint32_t child, uint32_t target)
{
	const uint32_t parent = node_at(builder, child)->parent;

	for (uint32_t above = target; target >= builder->stacks->nodes[child].end;
	     child = builder->stacks->nodes[child].end, above = node_at(builder, above)->parent)
		if (node_at(builder, above)->parent == parent)
			return above;
	return child;
}

static void step_to_callees(struct builder *builder, const struct strand *from)
{
	const struct stack_node *nodes = builder->stacks->nodes, *node = &nodes[from->node];
	const struct entry_range here = { node->first_entry, node[1].first_entry };
	struct entry_range own = from->own;
	struct strand strand = *from;

	/* Most nodes only lead on to one other. */
	if (here.first == here.end && node[1].end == node->end) {
		strand.node++;
		go_on(builder, strand);
		return;
	}
	if (weigh(builder, &strand, here, &own))
		end_here(builder, strand.weight);
	for (strand.node++; strand.is_own ? own.first < own.end : strand.node < node->end;
	     strand.node = nodes[strand.node].end) {
		if (strand.is_own)
			strand.node = child_towards(builder, strand.node,
						    node_of_own(builder, own.first));
		if (weigh(builder, &strand, stack_tree_under(builder->stacks, strand.node), &own))
			go_on(builder, strand);
	}
}

static void step_to_caller(struct builder *builder, struct strand *strand)
{
	strand->node = node_at(builder, strand->node)->parent;
	if (node_at(builder, strand->node)->parent == NO_PARENT)
		end_here(builder, strand->weight);
	else
		go_on(builder, *strand);
}

static void start_at_outermost(struct builder *builder, const struct row *row)
{
	struct entry_range own = { 0, builder->own.count };
	uint32_t taken_until = 0;

	if (own.end)
		step_to_callees(builder,
				&(struct strand){ row->root, .weight = builder->own_before[own.end],
						  .own = own, .is_own = true });
	for (uint32_t i = 0; i < row->nodes.count; i++) {
		struct strand strand = { .node = row->nodes.items[i] };

		if (i + PREFETCH_AHEAD < row->nodes.count)
			prefetch(node_at(builder, row->nodes.items[i + PREFETCH_AHEAD]));
		if (strand.node < taken_until)
			continue;
		taken_until = builder->stacks->nodes[strand.node].end;
		if (weigh(builder, &strand, stack_tree_under(builder->stacks, strand.node), &own))
			go_on(builder, strand);
	}
}

static void start_at_innermost(struct builder *builder, const struct row *row)
{
	struct start {
		struct strand strand;
		uint32_t entries, outer;
	} *starts = allocate_zeroed(row->nodes.count, sizeof *starts);

	for (uint32_t i = 0; i < builder->own.count; i++)
		if (node_of_own(builder, i) != row->root)
			go_on(builder,
			      (struct strand){ node_of_own(builder, i),
					       .weight = weight_of_range(
						       builder->own_before,
						       (struct entry_range){ i, i + 1 }) });
	/* In a recursion, each node gives up what is under the next. */
	for (uint32_t i = 0; i < row->nodes.count; i++) {
		struct start *start = &starts[i];
		struct entry_range own = { 0, builder->own.count };

		start->strand.node = row->nodes.items[i];
		start->entries = weigh(builder, &start->strand,
				       stack_tree_under(builder->stacks, start->strand.node), &own);
		for (start->outer = i - 1;
		     start->outer != NO_PARENT &&
		     builder->stacks->nodes[starts[start->outer].strand.node].end <=
			     start->strand.node;)
			start->outer = starts[start->outer].outer;
		if (start->outer == NO_PARENT)
			continue;

		struct start *outer = &starts[start->outer];

		outer->entries -= start->entries;
		outer->strand.weight = weight_less(outer->strand.weight, start->strand.weight);
	}
	for (uint32_t i = 0; i < row->nodes.count; i++)
		if (starts[i].entries)
			go_on(builder, starts[i].strand);
	free(starts);
}

static void forget_step(struct builder *builder)
{
	array_for_each (candidate, &builder->candidates)
		builder->candidate_by_key[builder->keys[candidate->frame].node] = 0;
	builder->next.count = builder->candidates.count = 0;
	builder->ending = (struct weight){ 0 };
	builder->has_ending = false;
}

/* Each strand's node is somewhere else in memory, and so are the weights that the node leads to. */
static inline void prefetch_strands(const struct builder *builder, const struct strand *strand)
{
	const struct stack_node *nearer = node_at(builder, strand[PREFETCH_AHEAD / 2].node);

	prefetch(node_at(builder, strand[PREFETCH_AHEAD].node));
	prefetch(builder->goes_to_callees
			 ? (const void *)&builder->stacks->weights_before[nearer->first_entry]
			 : node_at(builder, nearer->parent));
}

static void take_step(struct builder *builder, const struct strands *strands)
{
	const uint32_t *repeats = builder->stacks->repeats;
	struct call_frame frame = { .index = node_at(builder, strands->items->node)->frame };

	forget_step(builder);
	array_for_each (strand, strands) {
		if (strand + PREFETCH_AHEAD < strands->items + strands->count)
			prefetch_strands(builder, strand);
		if (repeats && repeats[strand->node] > frame.repeats)
			frame.repeats = repeats[strand->node];
		if (builder->goes_to_callees)
			step_to_callees(builder, strand);
		else
			step_to_caller(builder, strand);
	}
	array_push(&builder->run, frame);
}

/* Takes steps until a stack ends or parts from the others. */
static void run_through(struct builder *builder, uint32_t index)
{
	struct call_node *node = &builder->tree->nodes.items[index];
	struct strands strands = builder->waiting.items[index];

	builder->run.count = 0;
	for (take_step(builder, &strands); !builder->has_ending && builder->candidates.count == 1;
	     take_step(builder, &strands)) {
		const struct strands spare = strands;

		strands = builder->next;
		builder->next = spare;
	}
	array_free(&strands);
	node->frames = arena_copy(&builder->tree->frames, builder->run.items,
				  builder->run.count * sizeof *node->frames);
	node->length = (uint32_t)builder->run.count;
	node->ending = builder->ending;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = COMPARE(b->total.period, a->total.period);

	return order ? order : COMPARE(a->frame, b->frame);
}

/* Makes children of the candidates that weigh enough, and hands them their strands. */
static void adopt_children(struct builder *builder, uint32_t parent, double least)
{
	struct call_tree *tree = builder->tree;
	ARRAY(struct candidate) heavy = { 0 };

	array_for_each (candidate, &builder->candidates)
		if ((double)candidate->total.period >= least)
			array_push(&heavy, *candidate);
	array_sort(&heavy, heaviest_first);
	tree->nodes.items[parent].first_child = (uint32_t)tree->nodes.count;
	tree->nodes.items[parent].child_count = (uint32_t)heavy.count;
	array_grow_zeroed(&builder->waiting, tree->nodes.count + heavy.count);
	array_for_each (child, &heavy) {
		array_reserve(&builder->waiting.items[tree->nodes.count], child->strand_count);
		builder->candidates.items[child->index].child = (uint32_t)tree->nodes.count;
		array_push(&tree->nodes,
			   (struct call_node){ .parent = parent, .total = child->total });
	}
	array_for_each (strand, &builder->next) {
		uint32_t child = builder->candidates.items[strand->candidate].child;

		if (child)
			array_push(&builder->waiting.items[child], *strand);
	}
	array_free(&heavy);
}

static struct weight *weights_before_own(const struct stack_tree *stacks, struct members own)
{
	struct weight *before = allocate_zeroed(own.count + (size_t)1, sizeof *before);

	for (uint32_t i = 0; i < own.count; i++) {
		before[i + 1] = stack_tree_weight(stacks, own.items[i]);
		weight_add(&before[i + 1], before[i]);
	}
	return before;
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, const struct row *row,
		     uint64_t whole)
{
	const struct graph_settings *graph = &profile->settings.graph;
	struct builder builder = {
		.tree = tree,
		.stacks = &profile->stacks,
		.keys = profile->frames.frames.items,
		.goes_to_callees = profile_starts_at_callers(&profile->settings),
		.own = row->own_entries,
		.own_before = weights_before_own(&profile->stacks, row->own_entries),
		.candidate_by_key =
			allocate_zeroed(profile->frames.node_labels.count, sizeof(uint32_t)),
	};
	struct call_node top = { 0 };

	array_reserve(&builder.candidates, 1);
	(builder.goes_to_callees ? start_at_outermost : start_at_innermost)(&builder, row);
	array_for_each (candidate, &builder.candidates)
		weight_add(&top.total, candidate->total);
	*tree = (struct call_tree){ 0 };
	array_push(&tree->nodes, top);
	for (uint32_t index = 0; index < tree->nodes.count; index++) {
		if (index)
			run_through(&builder, index);

		const struct call_node *node = &tree->nodes.items[index];
		uint64_t base = graph->style == GRAPH_FRACTAL
					? node->total.period - node->ending.period
					: whole;

		adopt_children(&builder, index, (double)base * graph->threshold / 100);
	}
	array_free(&builder.waiting);
	array_free(&builder.run);
	array_free(&builder.next);
	array_free(&builder.candidates);
	free(builder.candidate_by_key);
	free(builder.own_before);
}

void call_tree_free(struct call_tree *tree)
{
	array_free(&tree->nodes);
	arena_free(&tree->frames);
}
