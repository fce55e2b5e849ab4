/* Says which row and which node of a tree each frame belongs to, inlined ones too. Frames that
 * agree in both get one number, so from here on adding up compares few and small numbers. */
#pragma once

#include "analysis/profile/history.h"
#include "analysis/profile/settings.h"

/* What the sort keys say of a frame. Equal texts have equal addresses. */
struct place {
	const char *binary; /* NULL unless a key names the binary or the function */
	const char *function, *path; /* its cell and its binary's path, or NULL */
	const char *cells[]; /* by column; NULL in those that are not about this code */
};

#define HIDDEN_PLACE UINT32_MAX

struct frame_keys {
	uint32_t place; /* HIDDEN_PLACE if the filter rejects the frame */
	uint32_t node; /* frames that have the same one merge in a tree */
};

struct frame_table {
	ARRAY(struct frame_keys) frames;
	ARRAY(uint32_t) indexes; /* into `frames`: by location, then by depth */
	ARRAY(uint32_t) first_index; /* by location */
	ARRAY(const char *) node_labels;
	ARRAY(struct frame_ref) frame_examples, place_examples; /* a frame of each */
	struct interner places, nodes, texts;
	struct map index_by_keys;
};

struct frame_table_request {
	const struct profile_settings *settings;
	const struct filter *filter;
	const struct history *history; /* for notes on labels, or NULL */
	bool is_for_sources; /* of branches */
};

/* All locations have their names by now. */
void frame_table_build(struct frame_table *table, struct locations *locations,
		       const struct frame_table_request *request);

static inline uint32_t frame_table_index(const struct frame_table *table, struct frame_ref frame)
{
	return table->indexes.items[table->first_index.items[frame.location] + frame.depth];
}

static inline const struct place *frame_table_place(const struct frame_table *table, uint32_t id)
{
	return table->places.values.items[id].bytes;
}

static inline const char *frame_table_label(const struct frame_table *table, uint32_t frame)
{
	return table->node_labels.items[table->frames.items[frame].node];
}

void frame_table_free(struct frame_table *table);
