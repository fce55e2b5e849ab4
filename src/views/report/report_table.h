/* The titles and rows of one of a profile's tables, in perf's layout. */
#pragma once

#include "analysis/profile/profile.h"

struct report_layout {
	bool is_hierarchy;
	bool has_colours;
	size_t widths[2 * MOST_SORT_KEYS]; /* that the user has chosen, by column; or 0 */
	size_t width; /* that names are shortened to fit in, or 0 */
	uint64_t most_rows; /* of each table; 0 for all */
	uint64_t least_samples; /* of a row */
	bool quiet; /* rows only */
	const char *separator; /* between columns, which are then not padded; or NULL */
	bool is_by_weight; /* its periods are the samples' weights */
	const char *time_ranges; /* as the user gave them, or NULL */
};

struct report_column {
	const struct sort_key *key;
	size_t index; /* in the sort order, unless it is a measure */
};

struct report_columns {
	struct report_column items[2 * MOST_SORT_KEYS];
	size_t count;
};

struct report_columns report_all_columns(const struct profile_settings *settings);

struct report_table {
	const struct profile *profile;
	const struct session *session;
	const struct report_layout *layout;
	const struct event_profile *event;
	struct report_columns columns;
	size_t widths[2 * MOST_SORT_KEYS]; /* from report_table_measure */
};

void report_table_measure(struct report_table *table);

/* None of these ends its line. The second line of titles is their underlining. */
void report_table_add_events(struct buffer *out, const struct report_table *table);
void report_table_add_titles(struct buffer lines[2], const struct report_table *table);
void report_table_add_row(struct buffer *out, const struct report_table *table,
			  const struct row *row);

/* `shown` counts the table's own columns. A measure has no cell, but a number for each event. */
void report_table_add_numbers(struct buffer *out, const struct report_table *table,
			      const struct row *row, size_t shown);
void report_table_add_cell(struct buffer *out, const struct report_table *table,
			   const struct row *row, size_t shown);
/* The same, but never shortened. */
void report_table_add_whole_cell(struct buffer *out, const struct report_table *table,
				 const struct row *row, size_t shown);
