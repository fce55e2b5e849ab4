#include "analysis/flame/flame.h"

#define NO_SERIES UINT32_MAX
#define NO_CELL UINT32_MAX

struct adder {
	struct flame *flame;
	struct stack_table *table;
	bool is_base;
	struct map function_by_frame;
	struct arena arena;
	uint32_t *series_by_context; /* 1 more than its index, or 0 */
	struct entry_place {
		uint32_t node, series;
		uint32_t cell; /* its latest, or NO_CELL */
	} * by_entry;
};

/* Across two builds, only the name says that it is the same function. */
static uint32_t number_function(struct adder *adder, struct frame_ref frame)
{
	struct flame *flame = adder->flame;
	const struct locations *locations = adder->table->session->locations;
	const struct location *location = &locations->all.items[frame.location];
	struct named_frame named = name_frame(locations, frame, &adder->arena);
	const char *lasting =
		lasting_name(location, &location->names.frames[frame.depth], &adder->arena);

	named.function = named.function_or_binary =
		intern_text(&flame->texts, lasting ? lasting : named.function);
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

static uint32_t number_frame(void *context, struct frame_ref ref)
{
	struct adder *adder = context;
	struct flame *flame = adder->flame;
	const struct locations *locations = adder->table->session->locations;
	const struct frame *source = &locations->all.items[ref.location].names.frames[ref.depth];
	uint32_t *function = map_slot_of_function(&adder->function_by_frame, locations, ref);

	if (*function == MAP_ABSENT)
		*function = number_function(adder, ref);

	bool has_line = source->file && source->line && locations->detail.lines;
	uint32_t file =
		has_line ? intern(&flame->texts, source->file, strlen(source->file)) + 1 : 0;
	const struct flame_frame frame = { *function, has_line ? source->line : 0,
					   has_line ? flame->texts.values.items[file - 1].bytes
						    : NULL };
	uint32_t id = map_number(&flame->frame_by_key, (uint64_t)frame.function << 32 | frame.line,
				 file, flame->frames.count);

	if (id == flame->frames.count)
		array_push(&flame->frames, frame);
	return id;
}

static struct flame_series describe_series(struct adder *adder,
					   const struct sample_context *context)
{
	struct interner *texts = &adder->flame->texts;
	const struct session *session = adder->table->session;
	const struct event *event = session->recording->events.items[context->event];
	const struct thread *thread = context->thread;
	const struct thread *first = machine_thread(session->machine, thread->pid, thread->pid);

	return (struct flame_series){
		.event = intern_text(texts, session_event_name(session, context->event)),
		.comm = intern_text(texts, context->comm),
		.process = intern_text(texts, first->is_named ? first->comm : thread->comm),
		.pid = thread->pid,
		.tid = thread->tid,
		.is_base = adder->is_base,
		.counts_nanoseconds = event_counts_nanoseconds(event),
		.is_of_wall =
			wall_clock_would_count(session->recording, event) && !session->wall.off_cpu,
	};
}

static void place_entries(struct adder *adder)
{
	struct flame *flame = adder->flame;
	const struct tally *tally = &adder->table->tally;
	struct stack_mapper mapper = { tally, adder->table->session, &flame->tree, number_frame,
				       .context = adder };

	memset(adder->by_entry, 0xff, tally->entries.count * sizeof *adder->by_entry);
	array_for_each (index, &adder->table->shown) {
		const struct tally_entry *entry = &tally->entries.items[*index];
		uint32_t *series = &adder->series_by_context[entry->context];

		if (!*series) {
			array_push(&flame->series,
				   describe_series(adder, tally_context(tally, entry->context)));
			*series = (uint32_t)flame->series.count;
		}
		flame->series.items[*series - 1].period += entry->weight.period;
		adder->by_entry[*index] =
			(struct entry_place){ stack_mapper_map_entry(&mapper, entry), *series - 1,
					      NO_CELL };
	}
	stack_mapper_free(&mapper);
}

/* A wait is timed at its end, and counts in each slice for the part that falls there. */
static void spread(struct flame *flame, struct flame_cell cell, uint64_t end)
{
	for (uint64_t left = cell.period, room = end - cell.slice * flame->slice_size; left;
	     cell.slice--) {
		cell.period = cell.slice && room < left ? room : left;
		array_push(&flame->cells, cell);
		left -= cell.period;
		room = flame->slice_size;
		cell.samples = 0;
	}
}

/* Samples come in time order, so this merges most. */
static void add_to_latest(struct flame *flame, uint32_t *latest, struct flame_cell cell)
{
	if (*latest != NO_CELL && flame->cells.items[*latest].slice == cell.slice) {
		flame->cells.items[*latest].samples += cell.samples;
		flame->cells.items[*latest].period += cell.period;
	} else {
		*latest = (uint32_t)flame->cells.count;
		array_push(&flame->cells, cell);
	}
}

static void add_cells(const struct adder *adder)
{
	struct flame *flame = adder->flame;
	const struct tally *tally = &adder->table->tally;
	uint64_t first = UINT64_MAX, last = 0;

	array_for_each (sample, &tally->timeline) {
		bool lasted = sample->is_wait && sample->period <= sample->time &&
			      adder->by_entry[sample->entry].series != NO_SERIES;
		uint64_t start = sample->time - (lasted ? sample->period : 0);

		first = start < first ? start : first;
		last = sample->time > last ? sample->time : last;
	}
	flame->start = first;
	flame->duration = last > first ? last - first : 0;
	flame->slice_size = flame->duration / FLAME_TIME_SLICES + 1;
	array_reserve(&flame->cells, flame->cells.count + tally->entries.count);
	array_for_each (sample, &tally->timeline) {
		const struct entry_place place = adder->by_entry[sample->entry];
		const struct flame_cell cell = {
			place.node, place.series,
			(uint32_t)((sample->time - first) / flame->slice_size), 1, sample->period
		};

		if (place.series != NO_SERIES && sample->is_wait && sample->period)
			spread(flame, cell, sample->time - first);
		else if (place.series != NO_SERIES)
			add_to_latest(flame, &adder->by_entry[sample->entry].cell, cell);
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
	struct adder adder = {
		flame,
		table,
		is_base,
		.series_by_context =
			allocate_zeroed(table->tally.contexts.values.count, sizeof(uint32_t)),
		.by_entry = allocate_zeroed(table->tally.entries.count, sizeof *adder.by_entry),
	};

	flame->has_base |= is_base;
	if (!is_base)
		list_events(flame, table);
	place_entries(&adder);
	prefix_tree_free(&table->tally.stacks);
	add_cells(&adder);
	free(adder.by_entry);
	free(adder.series_by_context);
	map_free(&adder.function_by_frame);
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

/* By the number at that offset in each, which is below `limit`. Equal ones keep their order. */
static void sort_cells_by(struct flame *flame, size_t offset, size_t limit)
{
	const size_t count = flame->cells.count;
	struct flame_cell *sorted = allocate_zeroed(count, sizeof *sorted);
	uint32_t *keys = allocate_zeroed(count, sizeof *keys);

	for (size_t i = 0; i < count; i++)
		memcpy(&keys[i], (const char *)&flame->cells.items[i] + offset, sizeof *keys);

	struct groups groups = groups_of(keys, count, limit);

	for (size_t i = 0; i < count; i++)
		sorted[i] = flame->cells.items[groups.members[i]];
	free(flame->cells.items);
	flame->cells.items = sorted;
	flame->cells.capacity = count;
	groups_free(&groups);
	free(keys);
}

static void merge_cells(struct flame *flame)
{
	struct flame_cell *cells = flame->cells.items;
	size_t kept = 0;

	array_for_each (cell, &flame->cells) {
		if (kept &&
		    memcmp(&cells[kept - 1], cell, offsetof(struct flame_cell, samples)) == 0) {
			cells[kept - 1].samples += cell->samples;
			cells[kept - 1].period += cell->period;
		} else {
			cells[kept++] = *cell;
		}
	}
	flame->cells.count = kept;
}

void flame_sort(struct flame *flame)
{
	uint32_t *text_ranks = interner_ranks(&flame->texts);
	uint32_t *ranks = allocate_zeroed(flame->frames.count, sizeof *ranks);

	for (size_t i = 0; i < flame->frames.count; i++) {
		const char *name = flame->functions.items[flame->frames.items[i].function].function;

		ranks[i] = text_ranks[interner_find(&flame->texts, name, strlen(name))];
	}

	uint32_t *places = prefix_tree_sort(&flame->tree, ranks, flame->texts.values.count);

	array_for_each (cell, &flame->cells)
		cell->node = places[cell->node];
	free(places);
	free(ranks);
	free(text_ranks);
	sort_cells_by(flame, offsetof(struct flame_cell, node), flame->tree.nodes.count);
	sort_cells_by(flame, offsetof(struct flame_cell, slice), FLAME_TIME_SLICES);
	if (flame->series.count > 1)
		sort_cells_by(flame, offsetof(struct flame_cell, series), flame->series.count);
	merge_cells(flame);
}

void flame_free(struct flame *flame)
{
	array_free(&flame->functions);
	array_free(&flame->frames);
	prefix_tree_free(&flame->tree);
	array_free(&flame->series);
	array_free(&flame->cells);
	array_free(&flame->events);
	interner_free(&flame->texts);
	interner_free(&flame->function_keys);
	map_free(&flame->frame_by_key);
}
