/* What a flame graph shows: one tree of functions, and how much each thread spent at each node in
 * each slice of time. All zeroes is an empty one. */
#pragma once

#include "analysis/flame/stack_table.h"
#include "analysis/profile/frame_names.h"

enum { FLAME_TIME_SLICES = 200 };

/* The samples of one thread and one event. */
struct flame_series {
	const char *event, *comm;
	int32_t tid;
	uint32_t is_base; /* of the recording that the other is compared with */
	bool counts_nanoseconds;
};

struct flame_cell {
	uint32_t node, series, slice;
	struct weight weight;
};

struct flame {
	ARRAY(struct named_frame) functions;
	struct prefix_tree tree; /* of those; once sorted, each node is followed by all under it */
	ARRAY(struct flame_series) series;
	ARRAY(struct flame_cell) cells;
	uint64_t duration; /* of the slices together, in nanoseconds */
	bool has_base;
	ARRAY(const char *) events; /* of the later recording */

	struct interner texts, function_keys;
	struct map cell_by_key;
};

/* The table has a timeline. Nothing of it is kept. */
void flame_add(struct flame *flame, struct stack_table *table, bool is_base);

/* The name by which its event goes: a base's is that of the later recording's, if they agree. */
const char *flame_event_of(const struct flame *flame, const struct flame_series *series);
bool flame_has_common_event(const struct flame *flame);

/* Puts siblings in the order of their names, and cells in that of series, slice and node.
 * Nothing more can be added. */
void flame_sort(struct flame *flame);

void flame_free(struct flame *flame);
