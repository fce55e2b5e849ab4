/* stat's output, in perf's layouts. */
#pragma once

#include "analysis/stat/stat_ratios.h"

#include <stdio.h>

struct stat_layout {
	const char *separator; /* for fields in place of columns, or NULL */
	bool json;
	enum stat_rows rows;
	struct metrics *metrics; /* NULL unless some were asked for */
	bool only_metrics;
	bool hides_zeroes;
	bool shows_threads_of_cores; /* for events that are counted by core */
	bool lists_runs;
	bool clears_screen; /* before each interval */
	bool hides_summary_label;
	const char *subject; /* such as 'make -j' in its quotes */
};

#define STAT_IS_ESTIMATE "An estimate, which misses the start of each new thread"

/* What goes with the counts. */
struct stat_circumstances {
	const char *why_estimated; /* or NULL */
	bool has_cpu_times; /* those of a command */
	double user_seconds, system_seconds;
};

/* `is_summary` is for after the intervals. */
void stat_text_print(FILE *out, const struct stat_layout *layout, const struct stat_totals *totals,
		     const struct stat_circumstances *circumstances, bool is_summary);

/* `number` counts the intervals from 0, and `end_ns` is from the start of the first. */
void stat_text_print_interval(FILE *out, const struct stat_layout *layout,
			      const struct stat_totals *totals,
			      const struct stat_circumstances *circumstances, uint64_t number,
			      uint64_t end_ns);
