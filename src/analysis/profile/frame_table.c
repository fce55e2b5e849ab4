#include "analysis/profile/frame_table.h"

#include "analysis/profile/frame_names.h"
#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>

struct describer {
	struct frame_table *table;
	const struct frame_table_request *request;
	struct locations *locations;
	bool cuts_have_rows;
	struct map index_by_function;
	struct arena arena;
	struct place *place; /* the one being made */
	size_t place_size;
	struct frame_ref ref;
	const struct location *location;
	const struct frame *frame;
	const struct binary *path_of;
	const char *path;
	struct buffer text;
};

/* Gives the text so far its one address, and starts anew. */
static const char *finish_text(struct describer *describer)
{
	struct interner *texts = &describer->table->texts;
	uint32_t id = intern(texts, describer->text.items, describer->text.count);

	describer->text.count = 0;
	return texts->values.items[id].bytes;
}

static void add_label(struct describer *describer)
{
	const struct location *location = describer->location;
	const struct frame *frame = describer->frame;
	enum graph_key key = describer->request->settings->graph.key;

	if (!frame->function) {
		buffer_format(&describer->text, "%#" PRIx64,
			      key == KEY_FUNCTION ? unnamed_function_address(location, frame)
						  : location_shown_offset(location));
		return;
	}
	buffer_add_text(&describer->text, frame->function);
	if (key != KEY_FUNCTION && frame->file)
		buffer_format(&describer->text, " %s:%u",
			      describer->request->settings->shows_full_paths
				      ? frame->file
				      : text_base_name(frame->file),
			      frame->line);
	else if (key == KEY_ADDRESS && !location_is_cut(location))
		buffer_format(&describer->text, " +%" PRIu64,
			      frame->symbol_offset + location->is_return_address);
	if (frame->inlined)
		buffer_add_text(&describer->text, INLINED_MARK);
}

static const char *node_label(struct describer *describer)
{
	const struct history *history = describer->request->history;

	add_label(describer);
	if (history && (!describer->ref.depth || !describer->location->branch_end))
		history_add_note(&describer->text, history, describer->locations,
				 describer->ref.location);
	return finish_text(describer);
}

/* Within a binary, a function's name is its own. */
static const char *path_of(struct describer *describer)
{
	const struct binary *binary = describer->location->binary;

	if (!describer->path || binary != describer->path_of)
		describer->path =
			intern_text(&describer->table->texts, binary ? binary->long_name : "");
	describer->path_of = binary;
	return describer->path;
}

static bool is_for_table(const struct frame_table_request *request, const struct sort_key *key)
{
	return key->describe && (key->subject == ABOUT_BRANCH_SOURCE) == request->is_for_sources;
}

static uint32_t place_of(struct describer *describer, const char *binary)
{
	const struct sort_order *sort = &describer->request->settings->sort;
	struct place *place = describer->place;

	for (size_t column = 0; column < sort->count; column++) {
		const struct sort_key *key = sort->keys[column];

		if (!is_for_table(describer->request, key))
			continue;
		key->describe(&describer->text, describer->location, describer->frame);
		place->cells[column] = finish_text(describer);
		if (key->names_binary || key->names_function)
			place->binary = binary;
		if (key->names_function) {
			place->function = place->cells[column];
			place->path = path_of(describer);
		}
	}

	uint32_t id = intern(&describer->table->places, place, describer->place_size);

	if (id == describer->table->place_examples.count)
		array_push(&describer->table->place_examples, describer->ref);
	return id;
}

static uint32_t node_of(struct describer *describer)
{
	struct frame_table *table = describer->table;
	bool by_address = describer->request->settings->graph.key == KEY_ADDRESS;
	const struct {
		const char *label, *path;
		uint64_t offset;
	} node = { node_label(describer), path_of(describer),
		   by_address ? describer->location->offset : 0 };
	uint32_t id = intern(&table->nodes, &node, sizeof node);

	if (id == table->node_labels.count)
		array_push(&table->node_labels, node.label);
	return id;
}

static uint32_t index_of(struct frame_table *table, struct frame_keys keys,
			 struct frame_ref example)
{
	uint32_t index =
		map_number(&table->index_by_keys, keys.place, keys.node, table->frames.count);

	if (index == table->frames.count) {
		array_push(&table->frames, keys);
		array_push(&table->frame_examples, example);
	}
	return index;
}

static uint32_t describe_frame(struct describer *describer)
{
	const struct profile_settings *settings = describer->request->settings;
	const struct location *location = describer->location;
	struct frame_keys keys = { .place = HIDDEN_PLACE };
	struct frame frame = location->names.frames[describer->ref.depth];

	if (settings->is_tidy || settings->is_compared)
		frame.function = lasting_name(location, &frame, &describer->arena);
	frame.inlined &= !settings->is_compared;
	describer->frame = &frame;
	if ((describer->cuts_have_rows || !location_is_cut(location)) &&
	    filter_takes_frame(describer->request->filter, describer->locations, describer->ref))
		keys.place = place_of(describer, intern_text(&describer->table->texts,
							     location_binary_name(location)));
	if (settings->graph.style != GRAPH_NONE)
		keys.node = node_of(describer);
	describer->frame = NULL;
	return index_of(describer->table, keys, describer->ref);
}

/* A large program has ten places for each function, and long names. */
static uint32_t describe_function(struct describer *describer)
{
	uint32_t *index = map_slot_of_function(&describer->index_by_function, describer->locations,
					       describer->ref);

	if (*index == MAP_ABSENT)
		*index = describe_frame(describer);
	return *index;
}

void frame_table_build(struct frame_table *table, struct locations *locations,
		       const struct frame_table_request *request)
{
	const struct profile_settings *settings = request->settings;
	struct describer describer = { .table = table, .request = request, .locations = locations };
	bool goes_by_function = settings->graph.key == KEY_FUNCTION && !request->history;

	*table = (struct frame_table){ 0 };
	describer.place_size = sizeof(struct place) + settings->sort.count * sizeof(const char *);
	describer.place = allocate_zeroed(1, describer.place_size);
	for (size_t i = 0; i < settings->sort.count; i++) {
		const struct sort_key *key = settings->sort.keys[i];

		describer.cuts_have_rows |= is_for_table(request, key) && key->shows_cuts;
		goes_by_function &= !is_for_table(request, key) || key->goes_by_function;
	}
	for (uint32_t id = 0; id < locations->all.count; id++) {
		describer.location = &locations->all.items[id];
		array_push(&table->first_index, (uint32_t)table->indexes.count);
		for (uint32_t depth = 0; depth < describer.location->names.count; depth++) {
			describer.ref = (struct frame_ref){ id, depth };
			array_push(&table->indexes,
				   (goes_by_function ? describe_function
						     : describe_frame)(&describer));
		}
	}
	map_free(&describer.index_by_function);
	arena_free(&describer.arena);
	array_free(&describer.text);
	free(describer.place);
}

void frame_table_free(struct frame_table *table)
{
	array_free(&table->frames);
	array_free(&table->indexes);
	array_free(&table->first_index);
	map_free(&table->index_by_keys);
	array_free(&table->node_labels);
	array_free(&table->frame_examples);
	array_free(&table->place_examples);
	interner_free(&table->places);
	interner_free(&table->nodes);
	interner_free(&table->texts);
}
