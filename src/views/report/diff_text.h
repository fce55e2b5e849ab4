/* `diff`, in perf's layout. */
#pragma once

#include "analysis/profile/comparison.h"

#include <stdio.h>

enum diff_measure { DIFF_LARGEST_CHANGE, DIFF_DELTA, DIFF_RATIO, DIFF_WEIGHTED };

struct diff_layout {
	enum diff_measure measure;
	int64_t weights[2]; /* of the baseline and of the other, for DIFF_WEIGHTED */
	size_t ordering_side; /* whose change orders the rows; 0 for the baseline's share */
	bool only_baseline, shows_periods, shows_formula, quiet;
	const char *separator; /* between columns, which are then not padded; or NULL */
	const char *names[MOST_COMPARED]; /* of the recordings; safe to print */
};

/* It sorts the rows. */
void diff_text_print(FILE *out, struct comparison *comparison, const struct sort_order *sort,
		     const char *event, const struct diff_layout *layout);
