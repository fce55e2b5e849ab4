/* stat's output, in perf's layouts. */
#pragma once

#include "analysis/stat/stat_totals.h"

#include <stdio.h>

enum stat_rows { STAT_ONE_ROW, STAT_BY_CPU, STAT_BY_THREAD };

struct stat_layout {
	const char *separator; /* for fields in place of columns, or NULL */
	bool json;
	enum stat_rows rows;
	bool hides_zeroes;
	const char *subject; /* such as 'make -j' in its quotes */
};

/* What goes with the counts. */
struct stat_circumstances {
	const char *why_estimated; /* or NULL */
	bool has_cpu_times; /* those of a command */
	double user_seconds, system_seconds;
};

void stat_text_print(FILE *out, const struct stat_layout *layout, const struct stat_totals *totals,
		     const struct stat_circumstances *circumstances);

/* `number` counts the intervals from 0, and `end_ns` is from the start of the first. */
void stat_text_print_interval(FILE *out, const struct stat_layout *layout,
			      const struct stat_totals *totals,
			      const struct stat_circumstances *circumstances, uint64_t number,
			      uint64_t end_ns);
