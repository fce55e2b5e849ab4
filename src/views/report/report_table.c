#include "views/report/report_table.h"

#include "base/text.h"
#include "views/text/colours.h"
#include "views/text/csv_text.h"
#include "views/text/short_name.h"

#include <inttypes.h>

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12 };

static const struct sort_key *key_of(const struct report_table *table, size_t shown)
{
	return table->columns.items[shown].key;
}

static bool is_shortened(const struct report_table *table, size_t shown)
{
	return table->layout->width && key_of(table, shown)->names_function &&
	       !table->layout->widths[shown];
}

static void add_column(struct report_columns *columns, const struct sort_order *sort,
		       const struct sort_key *key)
{
	size_t index = sort_order_column(sort, key);

	for (size_t i = 0; i < columns->count; i++)
		if (sort_key_is(columns->items[i].key, key->name))
			return;
	columns->items[columns->count++] =
		(struct report_column){ index == SIZE_MAX ? key : sort->keys[index], index };
}

struct report_columns report_all_columns(const struct profile_settings *settings)
{
	const struct sort_order *sort = &settings->sort;
	struct report_columns columns = { 0 };

	for (size_t i = 0; key_list_replaces_default(&sort->fields) && i < sort->fields.count; i++)
		add_column(&columns, sort, sort->fields.keys[i]);
	for (size_t i = 0; i < settings->measures.count; i++)
		add_column(&columns, sort, settings->measures.keys[i]);
	for (size_t i = 0; i < sort->count; i++)
		add_column(&columns, sort, sort->keys[i]);
	return columns;
}

void report_table_add_whole_cell(struct buffer *out, const struct report_table *table,
				 const struct row *row, size_t shown)
{
	const struct report_column *column = &table->columns.items[shown];

	if (column->key->subject == ABOUT_MEASURE)
		return;

	union sort_value value = row_value(row, &table->profile->settings.sort, column->index);

	if (column->key->is_summed)
		value.number *= row->self.samples;
	sort_key_print(out, column->key, value);
}

void report_table_add_cell(struct buffer *out, const struct report_table *table,
			   const struct row *row, size_t shown)
{
	if (is_shortened(table, shown))
		short_name_add(out,
			       row_value(row, &table->profile->settings.sort,
					 table->columns.items[shown].index)
				       .text,
			       table->widths[shown]);
	else
		report_table_add_whole_cell(out, table, row, shown);
}

static size_t width_from(struct buffer *text, size_t start)
{
	return text_width(buffer_text(text) + start);
}

static bool is_count(enum measure measure)
{
	return measure == MEASURE_SAMPLES || measure == MEASURE_PERIOD;
}

static const char *title_of(const struct report_table *table, size_t shown)
{
	const struct profile_settings *settings = &table->profile->settings;
	const struct sort_key *key = key_of(table, shown);
	bool is_own_share = key->subject == ABOUT_MEASURE &&
			    (key->measure == MEASURE_OVERHEAD || key->measure == MEASURE_LATENCY);

	return is_own_share && settings->children &&
			       !key_list_replaces_default(&settings->sort.fields)
		       ? "Self"
		       : key->title;
}

/* The columns of functions share what the others leave. */
static void fit_to_width(struct report_table *table)
{
	enum { GAP = 2, NARROWEST = 24 };
	size_t taken = 0, count = 0;

	for (size_t column = 0; column < table->columns.count; column++) {
		size_t times = key_of(table, column)->subject == ABOUT_MEASURE
				       ? table->event->events.count
				       : 1;

		count += is_shortened(table, column);
		taken += GAP + (is_shortened(table, column) ? 0 : table->widths[column] * times);
	}

	size_t room =
		(table->layout->width - size_min(taken, table->layout->width)) / size_max(count, 1);

	for (size_t column = 0; column < table->columns.count; column++)
		if (is_shortened(table, column))
			table->widths[column] =
				size_min(table->widths[column], size_max(room, NARROWEST));
}

void report_table_measure(struct report_table *table)
{
	struct buffer cell = { 0 };

	for (size_t column = 0; column < table->columns.count; column++) {
		const struct sort_key *key = key_of(table, column);
		size_t *width = &table->widths[column];

		*width = strlen(key->title);
		if (key->subject == ABOUT_MEASURE)
			*width = size_max(*width,
					  is_count(key->measure) ? COUNT_WIDTH : PERCENT_WIDTH);
		for (size_t i = 0; key->subject != ABOUT_MEASURE && i < table->event->row_count;
		     i++) {
			cell.count = 0;
			report_table_add_whole_cell(&cell, table, &table->event->rows[i], column);
			*width = size_max(*width, width_from(&cell, 0));
		}
		*width = table->layout->widths[column] ? table->layout->widths[column] : *width;
	}
	array_free(&cell);
	fit_to_width(table);
}

static const char *gap(const struct report_table *table)
{
	return table->layout->separator ? table->layout->separator : "  ";
}

void report_table_add_titles(struct buffer lines[2], const struct report_table *table)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		bool is_measure = key_of(table, i)->subject == ABOUT_MEASURE;
		int width =
			(int)table->widths[i] * (is_measure ? (int)table->event->events.count : 1);

		buffer_format(&lines[0], "%s%*.*s", i ? gap(table) : "# ",
			      table->layout->separator ? 0
			      : is_measure	       ? width
						       : -width,
			      width, title_of(table, i));
		buffer_add_text(&lines[1], i ? gap(table) : "# ");
		buffer_fill(&lines[1], '.', (size_t)width);
	}
}

void report_table_add_events(struct buffer *out, const struct report_table *table)
{
	const struct event_group *events = &table->event->events;
	bool has_braces = table->event->is_recorded_group && events->count > 1;

	buffer_format(out, "event%s '", events->count > 1 ? "s" : "");
	if (has_braces)
		buffer_format(out, "%s { ", events->name ? events->name : "anon group");
	for (uint32_t i = 0; i < events->count; i++)
		buffer_format(out, "%s%s", i ? ", " : "",
			      session_event_name(table->session, events->first + i));
	buffer_add_text(out, has_braces ? " }'" : "'");
}

static void add_share(struct buffer *out, bool has_colours, double share, size_t width)
{
	buffer_add_text(out, has_colours ? colour_of_share(share) : "");
	buffer_add_percent(out, share, width);
	buffer_add_text(out, has_colours ? COLOUR_END : "");
}

static void add_number(struct buffer *out, const struct report_table *table, const struct row *row,
		       enum measure measure, int width)
{
	double number = row ? profile_measure(table->profile, row, measure) : 0;

	if (is_count(measure))
		buffer_add_decimal(out,
				   !row				? 0
				   : measure == MEASURE_SAMPLES ? row->self.samples
								: row->self.period,
				   (size_t)width);
	else if (measure >= MEASURE_WEIGHT1)
		buffer_format(out, "%*.1f", width, number);
	else
		add_share(out, table->layout->has_colours, number, (size_t)width);
}

void report_table_add_numbers(struct buffer *out, const struct report_table *table,
			      const struct row *row, size_t shown)
{
	const struct event_group *events = &table->event->events;
	bool pads = !table->layout->separator;

	for (uint32_t event = events->first; event < events->first + events->count; event++) {
		const struct row *own = row && row->context->event == event ? row : NULL;

		if (event != events->first && !pads)
			buffer_add_text(out, " ");
		add_number(out, table, own, key_of(table, shown)->measure,
			   pads ? (int)table->widths[shown] : 0);
		if (own)
			row = row->next_in_group;
	}
}

static void fit_cell(struct buffer *out, const struct report_table *table, size_t shown,
		     size_t start)
{
	enum { FOLLOWING_MASK = 0xc0, FOLLOWING_BYTE = 0x80 }; /* in UTF-8 */

	while (table->layout->widths[shown] && width_from(out, start) > table->widths[shown])
		while ((out->items[--out->count] & FOLLOWING_MASK) == FOLLOWING_BYTE)
			;
	if (shown + 1 < table->columns.count || key_of(table, shown)->is_always_padded)
		buffer_fill(out, ' ', table->widths[shown] - width_from(out, start));
}

void report_table_add_row(struct buffer *out, const struct report_table *table,
			  const struct row *row)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		bool is_measure = key_of(table, i)->subject == ABOUT_MEASURE;

		buffer_add_text(out, i || !table->layout->separator ? gap(table)
				     : is_measure		    ? " "
								    : "");
		if (is_measure) {
			report_table_add_numbers(out, table, row, i);
			continue;
		}

		size_t start = out->count;

		report_table_add_cell(out, table, row, i);
		if (table->layout->separator) {
			char *cell = copy_string(buffer_text(out) + start);

			out->count = start;
			csv_add_text(out, cell, table->layout->separator, '.'); /* perf's filler */
			free(cell);
		} else {
			fit_cell(out, table, i, start);
		}
	}
}
