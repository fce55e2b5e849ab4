#include "views/report_table.h"

#include "base/text.h"
#include "views/csv_text.h"

#include <inttypes.h>

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12 };

static const char *const titles[SORT_KEY_COUNT] = {
	[SORT_COMM] = "Command",
	[SORT_PID] = "    Pid:Command",
	[SORT_TID] = "    Tid:Command",
	[SORT_TGID] = "   Tgid:Command",
	[SORT_CPU] = "CPU",
	[SORT_DSO] = "Shared Object",
	[SORT_SYMBOL] = "Symbol",
	[SORT_SRCLINE] = "Source:Line",
	[SORT_SRCFILE] = "Source File",
	[SORT_TRACE] = "Trace output",
	[SORT_DSO_FROM] = "Source Shared Object",
	[SORT_DSO_TO] = "Target Shared Object",
	[SORT_SYMBOL_FROM] = "Source Symbol",
	[SORT_SYMBOL_TO] = "Target Symbol",
	[SORT_SRCLINE_FROM] = "From Source:Line",
	[SORT_SRCLINE_TO] = "To Source:Line",
	[SORT_ADDRESS_FROM] = "Source Address",
	[SORT_ADDRESS_TO] = "Target Address",
	[SORT_MISPREDICT] = "Branch Mispredicted",
	[SORT_ABORT] = "Transaction abort",
	[SORT_IN_TX] = "Branch in transaction",
	[SORT_CYCLES] = "Basic Block Cycles",
};

const char *report_column_title(enum sort_key key)
{
	return titles[key];
}

void report_add_cell(struct buffer *out, const struct row *row, enum sort_key key)
{
	const struct sample_context *context = row->context;

	switch (key) {
	case SORT_COMM:
		buffer_add_text(out, context->comm);
		break;
	case SORT_PID:
	case SORT_TID:
		buffer_format(out, "%7d:%s", context->thread->tid, context->thread->comm);
		break;
	case SORT_TGID:
		buffer_format(out, "%7d:%s", context->main_thread->pid, context->main_thread->comm);
		break;
	case SORT_CPU:
		buffer_format(out, "%.3d", context->cpu);
		break;
	case SORT_TRACE:
		buffer_add_text(out, context->trace);
		break;
	case SORT_MISPREDICT:
		buffer_add_text(out, context->marks & MARK_MISPREDICTED ? "Y" : "N");
		break;
	case SORT_ABORT:
		buffer_add_text(out, context->marks & MARK_ABORTED ? "A" : ".");
		break;
	case SORT_IN_TX:
		buffer_add_text(out, context->marks & MARK_IN_TRANSACTION ? "T" : ".");
		break;
	case SORT_CYCLES:
		if (context->cycles)
			buffer_format(out, "%u", context->cycles);
		else
			buffer_add_text(out, "-");
		break;
	default:
		buffer_add_text(out, row_column(row, key));
	}
}

static size_t width_from(struct buffer *text, size_t start)
{
	return text_width(buffer_text(text) + start);
}

void report_table_measure(struct report_table *table)
{
	struct buffer cell = { 0 };

	for (size_t column = 0; column < table->columns.count; column++) {
		enum sort_key key = table->columns.keys[column];

		table->widths[column] = strlen(titles[key]);
		for (size_t i = 0; i < table->event->row_count; i++) {
			cell.count = 0;
			report_add_cell(&cell, &table->event->rows[i], key);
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
		add_title(table, lines, titles[table->columns.keys[i]], -(int)table->widths[i]);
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
		enum sort_key key = table->columns.keys[i];

		buffer_add_text(out, gap(table));

		size_t start = out->count;

		report_add_cell(out, row, key);
		if (table->layout->separator) {
			char *cell = copy_string(buffer_text(out) + start);

			out->count = start;
			csv_add_text(out, cell, table->layout->separator, '.'); /* perf's filler */
			free(cell);
		} else if (i + 1 < table->columns.count || key < SORT_SYMBOL) {
			buffer_fill(out, ' ', table->widths[i] - width_from(out, start));
		}
	}
}
