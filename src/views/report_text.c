#include "views/report_text.h"

#include "base/parallel.h"
#include "views/tree_text.h"

#include <inttypes.h>

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12, ROWS_AT_ONCE = 256 };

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

struct table {
	const struct profile *profile;
	const struct recording *recording;
	const struct report_layout *layout;
	const struct event_profile *event;
	struct sort_order columns;
	size_t widths[SORT_KEY_COUNT];
};

static void add_cell(struct buffer *out, const struct row *row, enum sort_key key)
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

static void measure_columns(struct table *table)
{
	struct buffer cell = { 0 };

	for (size_t column = 0; column < table->columns.count; column++) {
		enum sort_key key = table->columns.keys[column];

		table->widths[column] = strlen(titles[key]);
		for (size_t i = 0; i < table->event->row_count; i++) {
			cell.count = 0;
			add_cell(&cell, &table->event->rows[i], key);
			table->widths[column] = size_max(table->widths[column], cell.count);
		}
	}
	array_free(&cell);
}

static const char *gap(const struct table *table)
{
	return table->layout->separator ? table->layout->separator : "  ";
}

static void add_title(const struct table *table, struct buffer lines[2], const char *title,
		      int width)
{
	bool is_first = lines[0].count == 1;

	buffer_format(&lines[0], "%s%*s", is_first ? " " : gap(table),
		      table->layout->separator ? 0 : width, title);
	buffer_add_text(&lines[1], is_first ? " " : gap(table));
	buffer_fill(&lines[1], '.', (size_t)abs(width));
}

static void print_titles(FILE *out, const struct table *table)
{
	int events = (int)table->event->events.count;
	struct buffer lines[2] = { 0 };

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
	fprintf(out, "%.*s\n", (int)lines[0].count, lines[0].items);
	if (!table->layout->separator)
		fprintf(out, "%.*s\n#\n", (int)lines[1].count, lines[1].items);
	array_free(&lines[0]);
	array_free(&lines[1]);
}

static void print_event_names(FILE *out, const struct table *table)
{
	const struct event_group *events = &table->event->events;
	bool has_braces = table->event->is_recorded_group && events->count > 1;

	fprintf(out, "event%s '", events->count > 1 ? "s" : "");
	if (has_braces)
		fprintf(out, "%s { ", events->name ? events->name : "anon group");
	for (uint32_t i = 0; i < events->count; i++)
		fprintf(out, "%s%s", i ? ", " : "",
			table->layout->event_name
				? table->layout->event_name
				: table->recording->events.items[events->first + i]->name);
	fputs(has_braces ? " }'" : "'", out);
}

static void print_totals(FILE *out, const struct table *table)
{
	const char *unit = " KMG";
	uint64_t samples = table->event->total.samples;

	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	fprintf(out, "# Samples: %" PRIu64 "%c of ", samples, *unit);
	print_event_names(out, table);
	if (table->layout->time_ranges)
		fprintf(out, " (time slices: %s)", table->layout->time_ranges);
	fprintf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", table->event->total.period);
}

enum number { NUMBER_SHARE, NUMBER_OWN_SHARE, NUMBER_SAMPLES, NUMBER_PERIOD };

/* A column has a number for each event of the table. */
static void add_number_column(struct buffer *out, const struct table *table, const struct row *row,
			      enum number number)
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

static void add_numbers(struct buffer *out, const struct table *table, const struct row *row)
{
	add_number_column(out, table, row, NUMBER_SHARE);
	if (table->profile->settings.children)
		add_number_column(out, table, row, NUMBER_OWN_SHARE);
	if (table->layout->show_samples)
		add_number_column(out, table, row, NUMBER_SAMPLES);
	if (table->layout->show_period)
		add_number_column(out, table, row, NUMBER_PERIOD);
}

/* In a group, the limit, like the trees, is that of its first event. */
static uint64_t leading_period(const struct table *table, const struct row *row)
{
	return row->context->event == table->event->events.first ? row->period : 0;
}

/* As in perf, a separator inside a cell becomes a dot, so that a line splits into its cells. */
static void hide_separators(struct buffer *out, size_t start, const char *separator)
{
	size_t length = strlen(separator);

	for (uint8_t *at;
	     (at = memmem(out->items + start, out->count - start, separator, length));) {
		memset(at, *separator == '.' ? '_' : '.', length);
		start = (size_t)(at - out->items) + length;
	}
}

static void add_row(struct buffer *out, const struct table *table, const struct row *row)
{
	add_numbers(out, table, row);
	for (size_t i = 0; i < table->columns.count; i++) {
		enum sort_key key = table->columns.keys[i];

		buffer_add_text(out, gap(table));

		size_t start = out->count;

		add_cell(out, row, key);
		if (table->layout->separator)
			hide_separators(out, start, table->layout->separator);
		else if (i + 1 < table->columns.count || key < SORT_SYMBOL)
			buffer_fill(out, ' ', table->widths[i] - (out->count - start));
	}
	buffer_add_text(out, "\n");
}

struct batch {
	const struct table *table;
	const struct row *rows;
	struct buffer texts[ROWS_AT_ONCE];
};

static void format_row(void *context, size_t index)
{
	struct batch *batch = context;
	const struct profile *profile = batch->table->profile;
	const struct row *row = &batch->rows[index];
	struct call_tree tree = { 0 };

	add_row(&batch->texts[index], batch->table, row);
	if (row->paths.count && row->context->event == batch->table->event->events.first) {
		call_tree_build(&tree, profile, row);
		tree_text_add(&batch->texts[index], profile, row, &tree);
		call_tree_free(&tree);
	}
}

static void print_rows(FILE *out, const struct table *table)
{
	const struct event_profile *event = table->event;
	struct batch batch = { .table = table };
	uint64_t whole = profile_event_total(table->profile, event->events.first).period;
	size_t shown = 0;

	while (shown < event->row_count &&
	       percent_of(leading_period(table, &event->rows[shown]), whole) >=
		       table->profile->settings.percent_limit)
		shown++;
	for (size_t first = 0; first < shown && !ferror(out); first += ROWS_AT_ONCE) {
		size_t count = size_min(shown - first, ROWS_AT_ONCE);

		batch.rows = event->rows + first;
		if (batch.rows->paths.count)
			parallel_for(count, format_row, &batch);
		for (size_t i = 0; i < count; i++) {
			if (!batch.texts[i].count)
				format_row(&batch, i);
			fwrite(batch.texts[i].items, 1, batch.texts[i].count, out);
			array_free(&batch.texts[i]);
		}
	}
}

/* A column that a filter leaves one value for is said once, above the table. */
static struct sort_order print_fixed_columns(FILE *out, const struct profile_settings *settings,
					     const struct filter *filter, bool quiet)
{
	const struct sort_order *sort = &settings->sort;
	const struct {
		const char *name;
		const struct interner *values;
	} filters[SORT_KEY_COUNT] = {
		[SORT_COMM] = { "comm", &filter->comms },
		[SORT_DSO] = { "dso", &filter->dsos },
		[SORT_SYMBOL] = { "symbol", &filter->symbols },
	};
	struct sort_order columns = { 0 };

	for (size_t i = 0; i < sort->count; i++) {
		enum sort_key key = sort->keys[i];

		/* Filters do not go by the targets of branches. */
		if (!filters[key].name || (settings->counts_branches && key != SORT_COMM) ||
		    filters[key].values->values.count != 1)
			columns.keys[columns.count++] = key;
		else if (!quiet)
			fprintf(out, "# %s: %s\n", filters[key].name,
				(const char *)filters[key].values->values.items->bytes);
	}
	return columns.count ? columns : *sort;
}

static void print_share(FILE *out, const char *name, uint64_t count, uint64_t total)
{
	if (count)
		fprintf(out, "%8s: %5.1f%%\n", name, percent_of(count, total));
}

static void print_branch_types(FILE *out, const struct branch_statistics *branches)
{
	fputs("#\n# Branch Statistics:\n#\n", out);
	print_share(out, "COND_FWD", branches->forwards, branches->total);
	print_share(out, "COND_BWD", branches->backwards, branches->total);
	print_share(out, "CROSS_4K", branches->across_small_pages, branches->total);
	print_share(out, "CROSS_2M", branches->across_large_pages, branches->total);
	for (unsigned type = 0; type < BRANCH_TYPE_COUNT; type++)
		print_share(out, branch_type_name(type), branches->by_type[type], branches->total);
}

void report_text_print(FILE *out, const struct profile *profile, const struct session *session,
		       const struct report_layout *layout)
{
	struct table table = {
		.profile = profile,
		.recording = session->recording,
		.layout = layout,
		.columns = print_fixed_columns(out, &profile->settings, &session->filter,
					       layout->quiet),
	};

	if (!layout->quiet)
		fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			reader_lost_samples(reader_totals(session->reader)));
	array_for_each (event, &profile->events) {
		table.event = event;
		measure_columns(&table);
		if (!layout->quiet) {
			print_totals(out, &table);
			print_titles(out, &table);
		}
		print_rows(out, &table);
		fputs("\n\n", out);
	}
	if (profile->tally.branches.total && !layout->quiet)
		print_branch_types(out, &profile->tally.branches);
}
