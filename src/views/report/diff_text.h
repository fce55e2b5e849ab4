/* `diff`, in perf's layout. */
#pragma once

#include "analysis/profile/comparison.h"

#include <stdio.h>

enum diff_measure { DIFF_LARGEST_CHANGE, DIFF_DELTA, DIFF_RATIO };

struct diff_layout {
	enum diff_measure measure;
	bool only_baseline, shows_periods, quiet;
};

/* It sorts the rows. */
void diff_text_print(FILE *out, struct comparison *comparison, const struct sort_order *sort,
		     const char *event, const struct diff_layout *layout);
