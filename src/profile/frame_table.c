#include "profile/frame_table.h"

#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>

struct describer {
	struct frame_table *table;
	const struct frame_table_request *request;
	const struct locations *locations;
	bool wanted[COLUMN_COUNT];
	struct frame_ref ref;
	const struct location *location;
	const struct frame *frame;
	const struct binary *path_of;
	const char *path;
	struct buffer text;
};

enum column column_of_key(enum sort_key key)
{
	switch (key) {
	case SORT_DSO:
	case SORT_DSO_FROM:
	case SORT_DSO_TO:
		return COLUMN_DSO;
	case SORT_SYMBOL:
	case SORT_SYMBOL_FROM:
	case SORT_SYMBOL_TO:
		return COLUMN_SYMBOL;
	case SORT_SRCLINE:
	case SORT_SRCLINE_FROM:
	case SORT_SRCLINE_TO:
		return COLUMN_SRCLINE;
	case SORT_ADDRESS_FROM:
	case SORT_ADDRESS_TO:
		return COLUMN_ADDRESS;
	case SORT_SRCFILE:
		return COLUMN_SRCFILE;
	default:
		return COLUMN_COUNT;
	}
}

/* Gives the text so far its one address, and starts anew. */
static const char *finish_text(struct describer *describer)
{
	struct interner *texts = &describer->table->texts;
	uint32_t id = intern(texts, describer->text.items, describer->text.count);

	describer->text.count = 0;
	return texts->values.items[id].bytes;
}

static const char *dso_name(const struct location *location)
{
	return location->binary ? location->binary->short_name : "[unknown]";
}

static void add_inlined_mark(struct describer *describer)
{
	if (describer->frame->inlined)
		buffer_add_text(&describer->text, " (inlined)");
}

/* For a frame without a name: where its function starts, if the unwind tables say. */
static uint64_t shown_address(const struct describer *describer, bool of_function)
{
	return of_function && describer->frame->has_bounds
		       ? describer->location->offset - describer->frame->symbol_offset
		       : location_shown_offset(describer->location);
}

static const char *symbol_column(struct describer *describer, bool with_offset)
{
	uint64_t offset = with_offset ? describer->frame->symbol_offset : 0;

	buffer_add_text(&describer->text, describer->location->in_kernel ? "[k] " : "[.] ");
	if (describer->frame->function)
		buffer_add_text(&describer->text, describer->frame->function);
	else
		buffer_format(&describer->text, "%#.16" PRIx64,
			      shown_address(describer, !with_offset));
	if (describer->frame->function && offset)
		buffer_format(&describer->text, "+%#" PRIx64, offset);
	add_inlined_mark(describer);
	return finish_text(describer);
}

static const char *srcline_column(struct describer *describer)
{
	const struct location *location = describer->location;
	const struct frame *frame = describer->frame;

	if (frame->file)
		buffer_format(&describer->text, "%s:%u", text_base_name(frame->file), frame->line);
	else if (location->is_cut)
		buffer_add_text(&describer->text, frame->function);
	else if (frame->function)
		buffer_format(&describer->text, "%s+%" PRIu64, frame->function,
			      frame->symbol_offset + location->is_return_address);
	else
		buffer_format(&describer->text, "%s[%" PRIx64 "]", dso_name(location),
			      location_shown_offset(location));
	return finish_text(describer);
}

static void add_label(struct describer *describer)
{
	const struct location *location = describer->location;
	const struct frame *frame = describer->frame;
	enum graph_key key = describer->request->settings->graph.key;

	if (!frame->function) {
		buffer_format(&describer->text, "%#" PRIx64,
			      shown_address(describer, key == KEY_FUNCTION));
		return;
	}
	buffer_add_text(&describer->text, frame->function);
	if (key != KEY_FUNCTION && frame->file)
		buffer_format(&describer->text, " %s:%u", text_base_name(frame->file), frame->line);
	else if (key == KEY_ADDRESS && !location->is_cut)
		buffer_format(&describer->text, " +%" PRIu64,
			      frame->symbol_offset + location->is_return_address);
	add_inlined_mark(describer);
}

static const char *branch_label(struct describer *describer)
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

static uint32_t place_of(struct describer *describer, const char *dso)
{
	const bool *wanted = describer->wanted;
	const char *file = describer->frame->file;
	struct place place = { .columns[COLUMN_DSO] = wanted[COLUMN_DSO] ? dso : NULL };

	if (wanted[COLUMN_SYMBOL])
		place.columns[COLUMN_SYMBOL] = symbol_column(describer, false);
	if (wanted[COLUMN_ADDRESS])
		place.columns[COLUMN_ADDRESS] = symbol_column(describer, true);
	if (wanted[COLUMN_SYMBOL] || wanted[COLUMN_ADDRESS]) {
		place.symbol_path = path_of(describer);
		place.symbol_dso = dso;
	}
	if (wanted[COLUMN_SRCLINE])
		place.columns[COLUMN_SRCLINE] = srcline_column(describer);
	if (wanted[COLUMN_SRCFILE])
		place.columns[COLUMN_SRCFILE] =
			intern_text(&describer->table->texts, file ? text_base_name(file) : "");

	uint32_t id = intern(&describer->table->places, &place, sizeof place);

	if (id == describer->table->place_examples.count)
		array_push(&describer->table->place_examples, describer->ref);
	return id;
}

static uint32_t branch_of(struct describer *describer)
{
	struct frame_table *table = describer->table;
	bool by_address = describer->request->settings->graph.key == KEY_ADDRESS;
	const struct {
		const char *label, *path;
		uint64_t offset;
	} branch = { branch_label(describer), path_of(describer),
		     by_address ? describer->location->offset : 0 };
	uint32_t id = intern(&table->branches, &branch, sizeof branch);

	if (id == table->branch_labels.count)
		array_push(&table->branch_labels, branch.label);
	return id;
}

static uint32_t index_of(struct frame_table *table, struct frame_keys keys)
{
	uint32_t index =
		map_number(&table->index_by_keys, keys.place, keys.branch, table->frames.count);

	if (index == table->frames.count)
		array_push(&table->frames, keys);
	return index;
}

void frame_table_build(struct frame_table *table, struct locations *locations,
		       const struct frame_table_request *request)
{
	const struct profile_settings *settings = request->settings;
	struct describer describer = { .table = table, .request = request, .locations = locations };

	*table = (struct frame_table){ 0 };
	for (size_t i = 0; i < settings->sort.count; i++) {
		enum sort_key key = settings->sort.keys[i];

		if (column_of_key(key) != COLUMN_COUNT &&
		    key_is_about_source(key) == request->is_for_sources)
			describer.wanted[column_of_key(key)] = true;
	}

	/* Where no column can say that it is one, a cut would pass for unknown code. */
	bool cuts_have_rows = describer.wanted[COLUMN_SYMBOL] || describer.wanted[COLUMN_SRCLINE];

	for (uint32_t id = 0; id < locations->all.count; id++) {
		const struct location *location = describer.location = &locations->all.items[id];
		const char *dso = intern_text(&table->texts, dso_name(location));

		array_push(&table->first_index, (uint32_t)table->indexes.count);
		for (uint32_t depth = 0; depth < location->names.count; depth++) {
			struct frame_keys keys = { .place = HIDDEN_PLACE };

			describer.frame = &location->names.frames[depth];
			describer.ref = (struct frame_ref){ id, depth };
			if ((cuts_have_rows || !location->is_cut) &&
			    filter_takes_frame(request->filter, locations, describer.ref))
				keys.place = place_of(&describer, dso);
			if (settings->graph.style != GRAPH_NONE)
				keys.branch = branch_of(&describer);
			array_push(&table->indexes, index_of(table, keys));
		}
	}
	array_free(&describer.text);
}

void frame_table_free(struct frame_table *table)
{
	array_free(&table->frames);
	array_free(&table->indexes);
	array_free(&table->first_index);
	map_free(&table->index_by_keys);
	array_free(&table->branch_labels);
	array_free(&table->place_examples);
	interner_free(&table->places);
	interner_free(&table->branches);
	interner_free(&table->texts);
}
