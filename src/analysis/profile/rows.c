#include "analysis/profile/rows.h"

#define NO_ROW UINT32_MAX

/* The row of one place in the latest context that has it. Contexts come one after another, so this
 * needs no map. It is small, as it is looked at for every node. */
struct open_row {
	uint32_t root_end; /* 1 more than the root of that context, or 0 */
	uint32_t row;
	uint32_t counted_until; /* the node; so recursion counts once */
	uint32_t longest_path;
	uint64_t period;
};

struct builder {
	struct profile *profile;
	const struct stack_tree *stacks;
	const struct tally *samples;
	const uint32_t *own_frames;
	struct open_row *open; /* by place */
	uint32_t root;
	uint32_t *row_by_entry, *row_by_node;
	uint32_t *depths, *heights; /* by node, in frames; heights only if trees lead to callees */
	double *latency_before; /* by entry, and one more; NULL without extra sums */
};

static struct extra_sums extras_of(const struct builder *builder, size_t entry)
{
	uint32_t source = builder->stacks->entries.items[entry].source;

	return source < builder->samples->extras_by_entry.count
		       ? builder->samples->extras_by_entry.items[source]
		       : (struct extra_sums){ 0 };
}

static double *add_up_latencies(const struct builder *builder)
{
	double *before = allocate_zeroed(builder->stacks->entries.count + 1, sizeof *before);

	for (size_t i = 0; i < builder->stacks->entries.count; i++)
		before[i + 1] = before[i] + extras_of(builder, i).latency;
	return before;
}

static uint32_t *heights_of(const struct stack_tree *stacks)
{
	uint32_t *heights = allocate_zeroed(stacks->node_count, sizeof *heights);

	for (size_t i = stacks->node_count; i--;) {
		uint32_t parent = stacks->nodes[i].parent;

		heights[i]++;
		if (parent != NO_PARENT && heights[i] > heights[parent])
			heights[parent] = heights[i];
	}
	return heights;
}

static void close_row(struct profile *profile, const struct open_row *open)
{
	if (!open->root_end)
		return;
	profile->rows.items[open->row].period = open->period;
	profile->rows.items[open->row].longest_path = open->longest_path;
}

static void open_row(struct builder *builder, uint32_t place)
{
	struct profile *profile = builder->profile;
	uint32_t context = builder->stacks->nodes[builder->root].frame;
	struct row row = { .context = tally_context(&profile->tally, context),
			   .place = frame_table_place(&profile->frames, place),
			   .place_id = place,
			   .root = builder->root };

	if (profile->settings.has_extra_sums)
		row.extras =
			arena_copy(&profile->extras, &(struct row_extras){ 0 }, sizeof *row.extras);
	if (profile->settings.counts_branches)
		row.source = frame_table_place(&profile->sources, row.context->source);
	close_row(profile, &builder->open[place]);
	builder->open[place] =
		(struct open_row){ builder->root + 1, .row = (uint32_t)profile->rows.count };
	array_push(&profile->rows, row);
}

/* NULL if the frame is hidden. */
static inline struct open_row *visit(struct builder *builder, uint32_t frame, uint32_t path_length)
{
	uint32_t place = builder->profile->frames.frames.items[frame].place;

	if (place == HIDDEN_PLACE)
		return NULL;

	struct open_row *open = &builder->open[place];

	if (open->root_end != builder->root + 1)
		open_row(builder, place);
	if (path_length > open->longest_path)
		open->longest_path = path_length;
	return open;
}

static inline void credit(const struct builder *builder, struct open_row *open,
			  struct entry_range range)
{
	open->period += weight_of_range(builder->stacks->weights_before, range).period;
	if (builder->latency_before)
		builder->profile->rows.items[open->row].extras->latency +=
			builder->latency_before[range.end] - builder->latency_before[range.first];
}

static uint32_t add_node(struct builder *builder, uint32_t node)
{
	struct open_row *open =
		visit(builder, builder->stacks->nodes[node].frame,
		      (builder->heights ? builder->heights : builder->depths)[node]);

	if (open && node >= open->counted_until) {
		open->counted_until = builder->stacks->nodes[node].end;
		credit(builder, open, stack_tree_under(builder->stacks, node));
	}
	return open ? open->row : NO_ROW;
}

static uint32_t add_entry(struct builder *builder, uint32_t index)
{
	const struct stack_entry entry = builder->stacks->entries.items[index];
	const struct entry_range alone = { index, index + 1 };
	struct open_row *open =
		visit(builder, builder->own_frames[entry.source], builder->depths[entry.node]);

	if (!open)
		return NO_ROW;

	struct row *row = &builder->profile->rows.items[open->row];

	weight_add(&row->self, weight_of_range(builder->stacks->weights_before, alone));
	if (entry.node >= open->counted_until)
		credit(builder, open, alone);
	if (row->extras) {
		const struct extra_sums extras = extras_of(builder, index);

		extra_sums_add(&row->extras->self, &extras);
	}
	return open->row;
}

static void add_all(struct builder *builder)
{
	const struct stack_node *nodes = builder->stacks->nodes;

	for (uint32_t node = 0; node < builder->stacks->node_count; node++) {
		if (nodes[node].parent == NO_PARENT)
			builder->root = node;
		else
			builder->depths[node] = builder->depths[nodes[node].parent] + 1;
		if (builder->profile->settings.children)
			builder->row_by_node[node] =
				node == builder->root ? NO_ROW : add_node(builder, node);
		for (uint32_t entry = nodes[node].first_entry; entry < nodes[node + 1].first_entry;
		     entry++)
			builder->row_by_entry[entry] = add_entry(builder, entry);
	}
	for (size_t place = 0; place < builder->profile->frames.places.values.count; place++)
		close_row(builder->profile, &builder->open[place]);
}

void rows_build(struct profile *profile, const struct tally *samples, const uint32_t *own_frames)
{
	const struct profile_settings *settings = &profile->settings;
	const struct stack_tree *stacks = &profile->stacks;
	const size_t nodes_in_rows = settings->children ? stacks->node_count : 0;
	struct builder builder = {
		profile,
		stacks,
		samples,
		own_frames,
		.open = allocate_zeroed(profile->frames.places.values.count, sizeof *builder.open),
		.row_by_entry = allocate_zeroed(stacks->entries.count, sizeof(uint32_t)),
		.row_by_node = allocate_zeroed(nodes_in_rows, sizeof(uint32_t)),
		.depths = allocate_zeroed(stacks->node_count, sizeof(uint32_t)),
		.heights = settings->children && profile_starts_at_callers(settings)
				   ? heights_of(stacks)
				   : NULL,
	};

	if (settings->has_extra_sums)
		builder.latency_before = add_up_latencies(&builder);
	add_all(&builder);
	free(builder.open);
	free(builder.depths);
	free(builder.heights);
	free(builder.latency_before);
	profile->entries_by_row =
		groups_of(builder.row_by_entry, stacks->entries.count, profile->rows.count);
	profile->nodes_by_row = groups_of(builder.row_by_node, nodes_in_rows, profile->rows.count);
	for (size_t i = 0; i < profile->rows.count; i++) {
		profile->rows.items[i].own_entries = groups_at(&profile->entries_by_row, i);
		profile->rows.items[i].nodes = groups_at(&profile->nodes_by_row, i);
	}
	free(builder.row_by_entry);
	free(builder.row_by_node);
}
