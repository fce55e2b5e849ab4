#include "analysis/flame/flame.h"

struct adder {
	struct flame *flame;
	struct stack_table *table;
	bool is_base;
	struct map function_by_frame, series_by_context;
	struct arena arena;
};

/* Across two builds, only the name says that it is the same function. */
static uint32_t number_function(struct adder *adder, struct named_frame named)
{
	struct flame *flame = adder->flame;

	named.function = intern_text(&flame->texts, named.function);
	named.binary = intern_text(&flame->texts, named.binary);

	const uintptr_t key[] = { (uintptr_t)named.function,
				  flame->has_base ? 0 : (uintptr_t)named.binary,
				  flame->has_base ? named.kind == CATEGORY_KERNEL : named.kind };
	uint32_t id = intern(&flame->function_keys, key, sizeof key);

	if (id == flame->functions.count)
		array_push(&flame->functions, named);
	flame->functions.items[id] = named;
	return id;
}

static uint32_t function_of(struct adder *adder, struct frame_ref frame)
{
	uint32_t *id = map_slot(&adder->function_by_frame, frame.location, frame.depth);

	if (*id == MAP_ABSENT)
		*id = number_function(
			adder, name_frame(adder->table->session->locations, frame, &adder->arena));
	return *id;
}

static uint32_t node_of(struct adder *adder, uint32_t entry)
{
	const struct frame_refs *frames = stack_table_frames(adder->table, entry);
	uint32_t node = NO_PARENT;

	for (size_t i = frames->count; i--;)
		node = prefix_tree_child(&adder->flame->tree, node,
					 function_of(adder, frames->items[i]));
	return node;
}

static uint32_t series_of(struct adder *adder, uint32_t entry)
{
	struct flame *flame = adder->flame;
	const struct session *session = adder->table->session;
	const struct sample_context *context = stack_table_context(adder->table, entry);
	uint32_t index =
		map_number(&adder->series_by_context, (uintptr_t)context, 0, flame->series.count);

	if (index == flame->series.count)
		array_push(&flame->series,
			   (struct flame_series){
				   intern_text(&flame->texts,
					       session_event_name(session, context->event)),
				   intern_text(&flame->texts, context->comm), context->thread->tid,
				   adder->is_base,
				   event_counts_nanoseconds(
					   session->recording->events.items[context->event]) });
	return index;
}

static void add_to_cell(struct flame *flame, struct flame_cell cell)
{
	uint32_t index = map_number(&flame->cell_by_key, (uint64_t)cell.node << 32 | cell.series,
				    cell.slice, flame->cells.count);

	if (index == flame->cells.count) {
		array_push(&flame->cells, cell);
	} else {
		weight_add(&flame->cells.items[index].weight, cell.weight);
	}
}

/* A wait is timed at its end, and counts in each slice for the part that falls there. */
static void spread(struct flame *flame, struct flame_cell cell, uint64_t end, uint64_t slice_size)
{
	for (uint64_t left = cell.weight.period, room = end - cell.slice * slice_size; left;
	     cell.slice--) {
		cell.weight.period = cell.slice && room < left ? room : left;
		add_to_cell(flame, cell);
		left -= cell.weight.period;
		room = slice_size;
		cell.weight.samples = 0;
	}
}

static void list_events(struct flame *flame, const struct stack_table *table)
{
	size_t count = table->tally.event_totals.count;
	bool *is_shown = allocate_zeroed(count, sizeof *is_shown);

	array_for_each (entry, &table->shown)
		is_shown[stack_table_context(table, *entry)->event] = true;
	for (uint32_t event = 0; event < count; event++)
		if (is_shown[event])
			array_push(&flame->events,
				   intern_text(&flame->texts,
					       session_event_name(table->session, event)));
	free(is_shown);
}

void flame_add(struct flame *flame, struct stack_table *table, bool is_base)
{
	const struct tally *tally = &table->tally;
	struct adder adder = { .flame = flame, .table = table, .is_base = is_base };
	struct flame_cell *by_entry = allocate_zeroed(tally->entries.count, sizeof *by_entry);
	uint64_t first = UINT64_MAX, last = 0;

	flame->has_base |= is_base;
	if (!is_base)
		list_events(flame, table);
	array_for_each (entry, &table->shown)
		by_entry[*entry] =
			(struct flame_cell){ node_of(&adder, *entry), series_of(&adder, *entry),
					     .weight.samples = 1 };
	array_for_each (sample, &tally->timeline) {
		const struct flame_cell *cell = &by_entry[sample->entry];
		bool lasted =
			cell->weight.samples && sample->is_wait && sample->period <= sample->time;
		uint64_t start = sample->time - (lasted ? sample->period : 0);

		first = start < first ? start : first;
		last = sample->time > last ? sample->time : last;
	}
	flame->duration = last > first ? last - first : 0;

	uint64_t slice_size = flame->duration / FLAME_TIME_SLICES + 1;

	array_for_each (sample, &tally->timeline) {
		struct flame_cell cell = by_entry[sample->entry];

		if (!cell.weight.samples)
			continue;
		cell.slice = (uint32_t)((sample->time - first) / slice_size);
		cell.weight.period = sample->period;
		if (sample->is_wait && sample->period)
			spread(flame, cell, sample->time - first, slice_size);
		else
			add_to_cell(flame, cell);
	}
	free(by_entry);
	map_free(&adder.function_by_frame);
	map_free(&adder.series_by_context);
	arena_free(&adder.arena);
}

static const char *later_event_like(const struct flame *flame, const char *name)
{
	array_for_each (event, &flame->events)
		if (*event == name)
			return name;
	array_for_each (event, &flame->events)
		if (event_names_agree(*event, name))
			return *event;
	return NULL;
}

const char *flame_event_of(const struct flame *flame, const struct flame_series *series)
{
	const char *later = series->is_base ? later_event_like(flame, series->event) : NULL;

	return later ? later : series->event;
}

bool flame_has_common_event(const struct flame *flame)
{
	array_for_each (series, &flame->series)
		if (series->is_base && later_event_like(flame, series->event))
			return true;
	return false;
}

static int compare_siblings(const void *left, const void *right, void *context)
{
	const struct flame *flame = context;
	const struct prefix_node *a = &flame->tree.nodes.items[*(const uint32_t *)left];
	const struct prefix_node *b = &flame->tree.nodes.items[*(const uint32_t *)right];

	/* Roots come first, as NO_PARENT + 1 is 0. */
	if (a->parent != b->parent)
		return COMPARE(a->parent + 1, b->parent + 1);

	int order = strcmp(flame->functions.items[a->frame].function,
			   flame->functions.items[b->frame].function);

	return order ? order : COMPARE(a->frame, b->frame);
}

static int compare_cells(const void *left, const void *right)
{
	const struct flame_cell *a = left, *b = right;

	if (a->series != b->series)
		return COMPARE(a->series, b->series);
	return a->slice != b->slice ? COMPARE(a->slice, b->slice) : COMPARE(a->node, b->node);
}

void flame_sort(struct flame *flame)
{
	struct prefix_node *nodes = array_reserve(&flame->tree.nodes, 1);
	uint32_t count = (uint32_t)flame->tree.nodes.count, next = 0;
	uint32_t *order = allocate_zeroed(count, sizeof *order),
		 *sizes = allocate_zeroed(count, sizeof *sizes);
	uint32_t *places = allocate_zeroed(count, sizeof *places);
	struct prefix_node *sorted = allocate_zeroed(count, sizeof *sorted);

	for (uint32_t i = count; i--;) {
		order[i] = i;
		sizes[i]++;
		if (nodes[i].parent != NO_PARENT)
			sizes[nodes[i].parent] += sizes[i];
	}
	qsort_r(order, count, sizeof *order, compare_siblings, flame);
	/* A parent has its place before its children are reached. */
	for (uint32_t i = 0; i < count; i++) {
		struct prefix_node node = nodes[order[i]];
		uint32_t parent = node.parent == NO_PARENT ? NO_PARENT : places[node.parent];

		if (!i || node.parent != nodes[order[i - 1]].parent)
			next = parent + 1;
		places[order[i]] = next;
		sorted[next] = (struct prefix_node){ parent, node.frame };
		next += sizes[order[i]];
	}
	array_for_each (cell, &flame->cells)
		cell->node = places[cell->node];
	array_sort(&flame->cells, compare_cells);
	memcpy(nodes, sorted, count * sizeof *sorted);
	free(order);
	free(sizes);
	free(places);
	free(sorted);
}

void flame_free(struct flame *flame)
{
	array_free(&flame->functions);
	prefix_tree_free(&flame->tree);
	array_free(&flame->series);
	array_free(&flame->cells);
	array_free(&flame->events);
	interner_free(&flame->texts);
	interner_free(&flame->function_keys);
	map_free(&flame->cell_by_key);
}
