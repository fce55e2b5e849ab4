/* `diff`, in perf's layout and as JSON. */
#pragma once

#include "analysis/profile/comparison.h"

#include "views/text/json.h"

#include <stdio.h>

enum diff_measure { DIFF_LARGEST_CHANGE, DIFF_DELTA, DIFF_RATIO, DIFF_WEIGHTED };

struct diff_layout {
	enum diff_measure measure;
	int64_t weights[2]; /* of the baseline and of the other, for DIFF_WEIGHTED */
	size_t ordering_side; /* whose change orders the rows; 0 for the baseline's share */
	bool shows_amounts; /* before and after, whose change then orders the rows */
	size_t width; /* that names are shortened to fit in, or 0 */
	bool only_baseline, shows_periods, shows_formula, quiet;
	const char *separator; /* between columns, which are then not padded; or NULL */
	const char *names[MOST_COMPARED]; /* of the recordings; safe to print */
};

void diff_sort_rows(struct comparison *comparison, const struct diff_layout *layout);

void diff_text_print(FILE *out, const struct comparison *comparison,
		     const struct diff_layout *layout);

/* "1.20s to 1.50s (+25.0%)" */
void diff_text_add_growth(struct buffer *out, const struct comparison *comparison,
			  const struct compared_row *row, size_t side);

/* As an item of a list. Rows over `limit`, unless that is negative, are marked as regressions. */
void diff_json_add(struct json *json, const struct comparison *comparison,
		   const struct diff_layout *layout, double limit);
