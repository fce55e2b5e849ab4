/* One line of stat's output, and its three layouts. Private to this folder. */
#pragma once

#include "views/stat/stat_text.h"

struct stat_line {
	const char *time; /* the end of the interval in seconds, "summary", or NULL */
	const char *label; /* of its row; "" if there is only one */
	unsigned counters; /* where a row has several CPUs */
	const struct stat_event *event; /* NULL on a line of ratios alone */
	const char *no_value; /* why there is none, or NULL */
	double value, running_ns, share;
	bool has_spread;
	double spread; /* in percent */
	struct ratio_list ratios;
};

/* What each kind of row is called, and how many columns its labels take. */
struct row_style {
	const char *name;
	int width;
};

struct row_style stat_row_style(enum stat_rows rows);

static inline bool stat_rows_have_counters(enum stat_rows rows)
{
	return rows >= STAT_BY_CORE;
}

static inline int ratio_decimals(const struct ratio *ratio)
{
	return ratio->form == RATIO_OF_METRIC					? 1
	       : ratio->form == RATIO_FINE || ratio->form == RATIO_FINE_PERCENT ? 3
										: 2;
}

/* Each appends whole lines. A heading is for a line of ratios alone, or for an interval. */
void stat_columns_add_line(struct buffer *text, const struct stat_layout *layout,
			   const struct stat_line *line, int unit_width);
void stat_columns_add_heading(struct buffer *text, const struct stat_layout *layout,
			      const struct stat_line *line);
void stat_fields_add_line(struct buffer *text, const struct stat_layout *layout,
			  const struct stat_line *line);
void stat_fields_add_heading(struct buffer *text, const struct stat_layout *layout,
			     const struct stat_line *line);
void stat_json_add_line(struct buffer *out, const struct stat_layout *layout,
			const struct stat_line *line);
