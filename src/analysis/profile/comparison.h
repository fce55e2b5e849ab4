/* The rows of several profiles, matched by their names. All zeroes is an empty one. */
#pragma once

#include "analysis/profile/profile.h"

/* The first is the baseline. */
enum { BASELINE, MOST_COMPARED = 16 };

struct compared_row {
	const char *cells[MOST_SORT_KEYS]; /* by column */
	struct weight weights[MOST_COMPARED];
};

struct comparison {
	ARRAY(struct compared_row) rows;
	size_t side_count;
	struct weight totals[MOST_COMPARED];
	struct interner texts, keys;
};

/* The tables are of one event, and sorted by `sort`, whose keys are comparable. */
void comparison_build(struct comparison *comparison, const struct event_profile *const *tables,
		      size_t count, const struct sort_order *sort);

static inline double comparison_share(const struct comparison *comparison,
				      const struct compared_row *row, size_t side)
{
	return percent_of(row->weights[side].period, comparison->totals[side].period);
}

/* Whether chance alone would make such a change more than one time in twenty: in its share, or in
 * its count. */
bool comparison_share_is_noise(const struct comparison *comparison, const struct compared_row *row,
			       size_t side);
bool comparison_ratio_is_noise(const struct compared_row *row, size_t side);

void comparison_free(struct comparison *comparison);
