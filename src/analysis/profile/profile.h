/* A recording added up: for each event, rows in the order shown, with the stacks under each. */
#pragma once

#include "analysis/profile/frame_table.h"
#include "analysis/profile/stack_tree.h"
#include "base/groups.h"
#include "base/statistics.h"

struct row_extras {
	struct extra_sums self;
	double latency; /* with that of its callees */
};

struct row {
	const struct sample_context *context;
	const struct place *place;
	const struct place *source; /* of a branch; else NULL */
	struct row *next_in_group; /* the same row of a later event, or NULL */
	uint32_t place_id;
	struct weight self;
	uint64_t period; /* with that of its callees, if the profile has children */
	struct row_extras *extras; /* NULL unless the settings have extra sums */
	uint32_t longest_path; /* in its tree */
	bool shows_tree; /* as it is heavy enough */
	uint32_t root; /* in the stacks, of its context */
	struct members own_entries; /* of the stacks, those whose samples are here */
	struct members nodes; /* that are here; none unless the profile has children */
};

static inline union sort_value row_value(const struct row *row, const struct sort_order *sort,
					 size_t column)
{
	const struct sort_key *key = sort->keys[column];
	const struct place *place = key->subject == ABOUT_BRANCH_SOURCE ? row->source : row->place;

	return key->describe ? sort_value_of_text(place->cells[column])
			     : row->context->values[column];
}

/* One table: that of an event, or of a group with a column for each event. */
struct event_profile {
	struct event_group events;
	bool is_recorded_group;
	struct weight total;
	struct row *rows;
	size_t row_count;
};

struct profile {
	struct profile_settings settings;
	ARRAY(struct event_profile) events; /* those with samples */
	struct tally tally; /* with contexts and totals, but no entries */
	struct stack_tree stacks;
	struct groups entries_by_row, nodes_by_row;
	struct frame_table frames, sources;
	struct interner tracepoint_texts;
	struct arena extras;
	ARRAY(struct row) rows;
	ARRAY(struct row) group_rows; /* copies of the first in each chain */
};

/* Reads the session to its end. The session must outlast the profile. */
struct profile *profile_build(struct session *session, const struct profile_settings *settings,
			      struct progress *progress, struct error *error);

/* The same from samples that have been read, which it does not keep. `settings` may differ from the
 * tally's in its trees and its thread. */
struct profile *profile_of_tally(const struct tally *samples, struct session *session,
				 const struct profile_settings *settings,
				 struct progress *progress);

static inline struct weight profile_event_total(const struct profile *profile, uint32_t event)
{
	return event < profile->tally.event_totals.count ? profile->tally.event_totals.items[event]
							 : (struct weight){ 0 };
}

/* Whether the other row is further out on every stack that has the row. */
bool profile_row_is_under(const struct profile *profile, const struct row *row,
			  const struct row *other);

/* In percent for a share. */
double profile_measure(const struct profile *profile, const struct row *row, enum measure measure);

/* By the settings' ranking. 0 if that is empty, or leaves them equal. With `only`, it goes by the
 * measures and by that one column. */
int profile_rank(const struct profile *profile, const struct row *a, const struct row *b,
		 const size_t *only);

void profile_free(struct profile *profile);
