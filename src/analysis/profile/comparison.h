/* The rows of several profiles, matched by their names. */
#pragma once

#include "analysis/profile/profile.h"

/* The first is the baseline. */
enum { BASELINE, MOST_COMPARED = 16 };

struct compared_row {
	const char *cells[MOST_SORT_KEYS]; /* by column */
	struct weight weights[MOST_COMPARED];
	/* Once pooled: the difference in period that the runs' own differences would explain. */
	double variation;
};

/* Set the members above the gap, and leave the rest as zeroes. */
struct comparison {
	const struct sort_order *sort; /* whose keys are comparable */
	const char *event;
	bool counts_nanoseconds;

	ARRAY(struct compared_row) rows;
	size_t side_count;
	struct compared_row total;
	size_t runs[2]; /* of each side, once pooled; else 0 */
	struct interner texts, keys;
};

/* The tables are of its event, and have its keys. */
void comparison_build(struct comparison *comparison, const struct event_profile *const *tables,
		      size_t count);

/* Leaves two sides: the recordings before that one, and the rest. Periods become means. */
void comparison_pool(struct comparison *comparison, size_t first_later);

static inline double comparison_growth(const struct compared_row *row, size_t side)
{
	return (double)row->weights[side].period - (double)row->weights[BASELINE].period;
}

static inline double comparison_share(const struct comparison *comparison,
				      const struct compared_row *row, size_t side)
{
	return percent_of(row->weights[side].period, comparison->total.weights[side].period);
}

/* Whether chance alone would make such a change more than one time in twenty: in its share, or in
 * its count. */
bool comparison_share_is_noise(const struct comparison *comparison, const struct compared_row *row,
			       size_t side);
bool comparison_ratio_is_noise(const struct compared_row *row, size_t side);

/* Whether it has grown beyond noise, and by over that much of the baseline's total. */
bool comparison_is_regression(const struct comparison *comparison, const struct compared_row *row,
			      double percent);

void comparison_free(struct comparison *comparison);
