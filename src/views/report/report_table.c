#include "views/report/report_table.h"

#include "base/text.h"
#include "views/text/csv_text.h"

#include <inttypes.h>

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12 };

static const struct sort_key *key_of(const struct report_table *table, size_t shown)
{
	return table->profile->settings.sort.keys[table->columns.items[shown]];
}

struct report_columns report_all_columns(const struct sort_order *sort)
{
	struct report_columns columns = { .count = sort->count };

	for (size_t i = 0; i < sort->count; i++)
		columns.items[i] = i;
	return columns;
}

void report_table_add_cell(struct buffer *out, const struct report_table *table,
			   const struct row *row, size_t shown)
{
	sort_key_print(out, key_of(table, shown),
		       row_value(row, &table->profile->settings.sort, table->columns.items[shown]));
}

static size_t width_from(struct buffer *text, size_t start)
{
	return text_width(buffer_text(text) + start);
}

void report_table_measure(struct report_table *table)
{
	struct buffer cell = { 0 };

	for (size_t column = 0; column < table->columns.count; column++) {
		table->widths[column] = strlen(key_of(table, column)->title);
		for (size_t i = 0; i < table->event->row_count; i++) {
			cell.count = 0;
			report_table_add_cell(&cell, table, &table->event->rows[i], column);
			table->widths[column] =
				size_max(table->widths[column], width_from(&cell, 0));
		}
	}
	array_free(&cell);
}

static const char *gap(const struct report_table *table)
{
	return table->layout->separator ? table->layout->separator : "  ";
}

static void add_title(const struct report_table *table, struct buffer lines[2], const char *title,
		      int width)
{
	bool is_first = lines[0].count == 1;

	buffer_format(&lines[0], "%s%*s", is_first ? " " : gap(table),
		      table->layout->separator ? 0 : width, title);
	buffer_add_text(&lines[1], is_first ? " " : gap(table));
	buffer_fill(&lines[1], '.', (size_t)abs(width));
}

void report_table_add_titles(struct buffer lines[2], const struct report_table *table)
{
	int events = (int)table->event->events.count;

	buffer_add_text(&lines[0], "#");
	buffer_add_text(&lines[1], "#");
	if (table->profile->settings.children)
		add_title(table, lines, "Children", events * PERCENT_WIDTH);
	add_title(table, lines, table->profile->settings.children ? "Self" : "Overhead",
		  events * PERCENT_WIDTH);
	if (table->layout->show_samples)
		add_title(table, lines, "Samples", events * COUNT_WIDTH);
	if (table->layout->show_period)
		add_title(table, lines, "Period", events * COUNT_WIDTH);
	for (size_t i = 0; i < table->columns.count; i++)
		add_title(table, lines, key_of(table, i)->title, -(int)table->widths[i]);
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

enum number { NUMBER_SHARE, NUMBER_OWN_SHARE, NUMBER_SAMPLES, NUMBER_PERIOD };

/* A column has a number for each event of the table. */
static void add_number_column(struct buffer *out, const struct report_table *table,
			      const struct row *row, enum number number)
{
	static const struct row absent;
	const struct event_group *events = &table->event->events;
	bool pads = !table->layout->separator;

	buffer_add_text(out, number == NUMBER_SHARE && !pads ? " " : gap(table));
	for (uint32_t event = events->first; event < events->first + events->count; event++) {
		const struct row *own = row && row->context->event == event ? row : &absent;

		if (event != events->first && !pads)
			buffer_add_text(out, " ");
		if (number == NUMBER_SHARE || number == NUMBER_OWN_SHARE)
			buffer_format(
				out, "%*.2f%%", pads ? PERCENT_WIDTH - 1 : 0,
				percent_of(number == NUMBER_SHARE ? own->period : own->self.period,
					   profile_event_total(table->profile, event).period));
		else
			buffer_format(out, "%*" PRIu64, pads ? COUNT_WIDTH : 0,
				      number == NUMBER_SAMPLES ? own->self.samples
							       : own->self.period);
		if (own == row)
			row = row->next_in_group;
	}
}

static void add_numbers(struct buffer *out, const struct report_table *table, const struct row *row)
{
	add_number_column(out, table, row, NUMBER_SHARE);
	if (table->profile->settings.children)
		add_number_column(out, table, row, NUMBER_OWN_SHARE);
	if (table->layout->show_samples)
		add_number_column(out, table, row, NUMBER_SAMPLES);
	if (table->layout->show_period)
		add_number_column(out, table, row, NUMBER_PERIOD);
}

void report_table_add_row(struct buffer *out, const struct report_table *table,
			  const struct row *row)
{
	add_numbers(out, table, row);
	for (size_t i = 0; i < table->columns.count; i++) {
		buffer_add_text(out, gap(table));

		size_t start = out->count;

		report_table_add_cell(out, table, row, i);
		if (table->layout->separator) {
			char *cell = copy_string(buffer_text(out) + start);

			out->count = start;
			csv_add_text(out, cell, table->layout->separator, '.'); /* perf's filler */
			free(cell);
		} else if (i + 1 < table->columns.count || key_of(table, i)->is_always_padded) {
			buffer_fill(out, ' ', table->widths[i] - width_from(out, start));
		}
	}
}
