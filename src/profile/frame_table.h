/* Says which row and which branch of a tree each frame belongs to, inlined ones too. Frames that
 * agree in both get one number, so from here on adding up compares few and small numbers. */
#pragma once

#include "machine/filter.h"
#include "profile/settings.h"

/* The columns that depend on code. Those that are not sorted by are NULL. Equal texts have equal
 * addresses. */
struct place {
	const char *dso, *symbol, *srcline, *srcfile;
	uint64_t symbol_start; /* tells apart functions of one name */
	const char *symbol_dso;
};

static inline const char *place_column(const struct place *place, enum sort_key key)
{
	if (key == SORT_DSO || key == SORT_SYMBOL)
		return key == SORT_DSO ? place->dso : place->symbol;
	return key == SORT_SRCLINE ? place->srcline : place->srcfile;
}

#define HIDDEN_PLACE UINT32_MAX

struct frame_keys {
	uint32_t place; /* HIDDEN_PLACE if the filter rejects the frame */
	uint32_t branch;
};

struct frame_table {
	ARRAY(struct frame_keys) frames;
	ARRAY(uint32_t) indexes; /* into `frames`: by location, then by depth */
	ARRAY(uint32_t) first_index; /* by location */
	ARRAY(const char *) branch_labels;
	struct interner places, branches, texts;
	struct map index_by_keys;
};

/* All locations have their names by now. */
void frame_table_build(struct frame_table *table, struct locations *locations,
		       const struct filter *filter, const struct profile_settings *settings);

static inline uint32_t frame_table_index(const struct frame_table *table, struct frame_ref frame)
{
	return table->indexes.items[table->first_index.items[frame.location] + frame.depth];
}

static inline const struct place *frame_table_place(const struct frame_table *table, uint32_t id)
{
	return table->places.values.items[id].bytes;
}

void frame_table_free(struct frame_table *table);
