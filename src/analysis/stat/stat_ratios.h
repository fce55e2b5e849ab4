/* What a count means beside the others in its row, such as instructions per cycle. */
#pragma once

#include "analysis/stat/metrics.h"

enum ratio_form {
	RATIO_FINE, /* with three decimals */
	RATIO_COARSE, /* with two */
	RATIO_PERCENT,
	RATIO_FINE_PERCENT,
	RATIO_OF_METRIC, /* with one decimal; its value may be NaN */
};

struct ratio {
	const char *unit; /* NULL if there is no ratio */
	double value;
	enum ratio_form form;
};

struct ratio_list {
	struct ratio *items;
	size_t count, capacity;
};

/* Appends those that go beside the event: the metrics that were asked for or, if `metrics` is
 * NULL, those that the row happens to have the counts for. */
void stat_ratios_add(struct ratio_list *ratios, struct metrics *metrics,
		     const struct stat_totals *totals, size_t row, size_t event);
