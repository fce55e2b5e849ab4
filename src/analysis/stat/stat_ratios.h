/* What a count means beside the others in its row, such as instructions per cycle. */
#pragma once

#include "analysis/stat/stat_totals.h"

enum ratio_form {
	RATIO_FINE, /* with three decimals */
	RATIO_COARSE, /* with two */
	RATIO_PERCENT,
	RATIO_FINE_PERCENT,
};

struct ratio {
	const char *unit; /* NULL if there is no ratio */
	double value;
	enum ratio_form form;
};

struct ratio stat_ratio(const struct stat_totals *totals, size_t row, size_t event);

/* Instructions have a second one: the stalled cycles for each. */
struct ratio stat_second_ratio(const struct stat_totals *totals, size_t row, size_t event);
