/* What a flame graph shows: one tree of frames, and how much each thread spent at each node in each
 * slice of time. All zeroes is an empty one. */
#pragma once

#include "analysis/flame/stack_table.h"
#include "analysis/profile/frame_names.h"

enum { FLAME_TIME_SLICES = 200 };

/* A function, and a line of it if that is known. */
struct flame_frame {
	uint32_t function, line;
	const char *file; /* or NULL */
};

/* The samples of one event and one thread, while that had one name. */
struct flame_series {
	const char *event, *comm;
	const char *process; /* the last name of its first thread */
	int32_t pid, tid;
	bool is_base; /* of the recording that the other is compared with */
	bool counts_nanoseconds;
	bool is_of_wall; /* one of the events that together are the time on the wall */
	uint64_t period;
};

struct flame_cell {
	uint32_t node, series, slice;
	uint32_t samples;
	uint64_t period;
};

struct flame {
	ARRAY(struct named_frame) functions;
	ARRAY(struct flame_frame) frames;
	struct prefix_tree tree; /* of those; once sorted, each node is followed by all under it */
	ARRAY(struct flame_series) series;
	ARRAY(struct flame_cell) cells;
	/* Of the later recording, in nanoseconds. */
	uint64_t start, duration, slice_size;
	bool has_base;
	ARRAY(const char *) events; /* of the later recording */

	struct interner texts, function_keys;
	struct map frame_by_key;
};

/* The table has a timeline. Nothing of it is kept, and its stacks are freed to make room. */
void flame_add(struct flame *flame, struct stack_table *table, bool is_base);

/* The name by which its event goes: a base's is that of the later recording's, if they agree. */
const char *flame_event_of(const struct flame *flame, const struct flame_series *series);
bool flame_has_common_event(const struct flame *flame);

/* Puts siblings in the order of their names, and cells in that of series, slice and node.
 * Nothing more can be added. */
void flame_sort(struct flame *flame);

void flame_free(struct flame *flame);
