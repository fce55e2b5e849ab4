/* The titles and rows of one of a profile's tables, in perf's layout. */
#pragma once

#include "analysis/profile/profile.h"

struct report_layout {
	bool show_samples, show_period;
	uint64_t most_rows; /* of each table; 0 for all */
	bool quiet; /* rows only */
	const char *separator; /* between columns, which are then not padded; or NULL */
	const char *time_ranges; /* as the user gave them, or NULL */
};

/* Those of the sort order's columns that are shown. */
struct report_columns {
	size_t items[MOST_SORT_KEYS];
	size_t count;
};

struct report_columns report_all_columns(const struct sort_order *sort);

struct report_table {
	const struct profile *profile;
	const struct session *session;
	const struct report_layout *layout;
	const struct event_profile *event;
	struct report_columns columns;
	size_t widths[MOST_SORT_KEYS]; /* from report_table_measure */
};

void report_table_measure(struct report_table *table);

/* None of these ends its line. The second line of titles is their underlining. */
void report_table_add_events(struct buffer *out, const struct report_table *table);
void report_table_add_titles(struct buffer lines[2], const struct report_table *table);
void report_table_add_row(struct buffer *out, const struct report_table *table,
			  const struct row *row);

/* `shown` counts the table's own columns. */
void report_table_add_cell(struct buffer *out, const struct report_table *table,
			   const struct row *row, size_t shown);
