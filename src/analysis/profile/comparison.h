/* The rows of two profiles, matched by their names. All zeroes is an empty one. */
#pragma once

#include "analysis/profile/profile.h"

enum side { SIDE_BASE, SIDE_NEW, SIDE_COUNT };

struct compared_row {
	const char *cells[MOST_SORT_KEYS]; /* by column */
	struct weight weights[SIDE_COUNT];
};

struct comparison {
	ARRAY(struct compared_row) rows;
	struct weight totals[SIDE_COUNT];
	struct interner texts, keys;
};

/* Both tables are of one event, and sorted by `sort`, whose keys are comparable. */
void comparison_build(struct comparison *comparison,
		      const struct event_profile *const tables[SIDE_COUNT],
		      const struct sort_order *sort);

static inline double comparison_share(const struct comparison *comparison,
				      const struct compared_row *row, enum side side)
{
	return percent_of(row->weights[side].period, comparison->totals[side].period);
}

/* Whether chance alone would make such a change more than one time in twenty: in its share, or in
 * its count. */
bool comparison_share_is_noise(const struct comparison *comparison, const struct compared_row *row);
bool comparison_ratio_is_noise(const struct compared_row *row);

void comparison_free(struct comparison *comparison);
