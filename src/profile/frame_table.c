#include "profile/frame_table.h"

#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>

struct describer {
	struct frame_table *table;
	const struct profile_settings *settings;
	const struct location *location;
	const struct frame *frame;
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

static const char *dso_name(const struct location *location)
{
	return location->binary ? location->binary->short_name : "[unknown]";
}

static void add_inlined_mark(struct describer *describer)
{
	if (describer->frame->inlined)
		buffer_add_text(&describer->text, " (inlined)");
}

static const char *symbol_column(struct describer *describer)
{
	buffer_add_text(&describer->text, describer->location->in_kernel ? "[k] " : "[.] ");
	if (describer->frame->function)
		buffer_add_text(&describer->text, describer->frame->function);
	else
		buffer_format(&describer->text, "%#.16" PRIx64,
			      location_shown_offset(describer->location));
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

static const char *branch_label(struct describer *describer)
{
	const struct location *location = describer->location;
	const struct frame *frame = describer->frame;
	enum graph_key key = describer->settings->graph.key;

	if (!frame->function) {
		buffer_format(&describer->text, "%#" PRIx64, location_shown_offset(location));
		return finish_text(describer);
	}
	buffer_add_text(&describer->text, frame->function);
	if (key != KEY_FUNCTION && frame->file)
		buffer_format(&describer->text, " %s:%u", text_base_name(frame->file), frame->line);
	else if (key == KEY_ADDRESS && !location->is_cut)
		buffer_format(&describer->text, " +%" PRIu64,
			      frame->symbol_offset + location->is_return_address);
	add_inlined_mark(describer);
	return finish_text(describer);
}

/* An inlined function is the same one wherever it was inlined. */
static uint64_t symbol_start(const struct describer *describer)
{
	if (describer->frame->inlined || !describer->frame->function)
		return 0;
	return describer->location->offset - describer->frame->symbol_offset;
}

static uint32_t place_of(struct describer *describer, const char *dso)
{
	const struct sort_order *sort = &describer->settings->sort;
	const char *file = describer->frame->file;
	struct place place = { .dso = sort_order_has(sort, SORT_DSO) ? dso : NULL };

	if (sort_order_has(sort, SORT_SYMBOL)) {
		place.symbol = symbol_column(describer);
		place.symbol_start = symbol_start(describer);
		place.symbol_dso = dso;
	}
	if (sort_order_has(sort, SORT_SRCLINE))
		place.srcline = srcline_column(describer);
	if (sort_order_has(sort, SORT_SRCFILE))
		place.srcfile =
			intern_text(&describer->table->texts, file ? text_base_name(file) : "");
	return intern(&describer->table->places, &place, sizeof place);
}

static uint32_t branch_of(struct describer *describer, const char *dso)
{
	struct frame_table *table = describer->table;
	bool by_address = describer->settings->graph.key == KEY_ADDRESS;
	const struct {
		const char *label, *dso;
		uint64_t offset;
	} branch = { branch_label(describer), dso,
		     by_address ? describer->location->offset : symbol_start(describer) };
	uint32_t id = intern(&table->branches, &branch, sizeof branch);

	if (id == table->branch_labels.count)
		array_push(&table->branch_labels, branch.label);
	return id;
}

static uint32_t index_of(struct frame_table *table, struct frame_keys keys)
{
	uint32_t *index = map_slot(&table->index_by_keys, keys.place, keys.branch);

	if (*index == MAP_ABSENT) {
		*index = (uint32_t)table->frames.count;
		array_push(&table->frames, keys);
	}
	return *index;
}

void frame_table_build(struct frame_table *table, struct locations *locations,
		       const struct filter *filter, const struct profile_settings *settings)
{
	struct describer describer = { .table = table, .settings = settings };

	*table = (struct frame_table){ 0 };
	for (uint32_t id = 0; id < locations->all.count; id++) {
		const struct location *location = describer.location = &locations->all.items[id];
		const char *dso = intern_text(&table->texts, dso_name(location));

		array_push(&table->first_index, (uint32_t)table->indexes.count);
		for (uint32_t depth = 0; depth < location->names.count; depth++) {
			struct frame_keys keys = { .place = HIDDEN_PLACE };

			describer.frame = &location->names.frames[depth];
			if (filter_takes_frame(filter, locations, (struct frame_ref){ id, depth }))
				keys.place = place_of(&describer, dso);
			if (settings->graph.style != GRAPH_NONE)
				keys.branch = branch_of(&describer, dso);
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
	interner_free(&table->places);
	interner_free(&table->branches);
	interner_free(&table->texts);
}
