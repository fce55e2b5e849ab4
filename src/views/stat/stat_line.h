/* One line of stat's output, before it is laid out as text, separated fields or JSON. */
#pragma once

#include "analysis/stat/stat_ratios.h"
#include "base/error.h"

#include <stdio.h>

struct stat_line {
	const char *time; /* the end of the interval, in seconds, or NULL */
	const char *thread; /* NAME-TID, or NULL */
	int cpu; /* or -1 */
	const struct stat_event *event;
	const char *no_value; /* why there is none, or NULL */
	double value, running_ns, share;
	bool has_spread;
	double spread; /* in percent */
	struct ratio ratio, second_ratio;
	const char *why_estimated; /* or NULL */
};

/* Does nothing in a build without JSON. */
void stat_line_print_json(FILE *out, const struct stat_line *line);
