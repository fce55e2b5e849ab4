#include "views/report/report_text.h"

#include "base/parallel.h"
#include "views/report/tree_text.h"

#include <inttypes.h>

enum { ROWS_AT_ONCE = 256 };

static void print_titles(FILE *out, const struct report_table *table)
{
	struct buffer lines[2] = { 0 };

	report_table_add_titles(lines, table);
	fprintf(out, "%s\n", buffer_text(&lines[0]));
	if (!table->layout->separator)
		fprintf(out, "%s\n#\n", buffer_text(&lines[1]));
	array_free(&lines[0]);
	array_free(&lines[1]);
}

static void print_totals(FILE *out, const struct report_table *table)
{
	struct buffer events = { 0 };
	const char *unit = " KMG";
	uint64_t samples = table->event->total.samples;

	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	report_table_add_events(&events, table);
	fprintf(out, "# Samples: %" PRIu64 "%c of %s", samples, *unit, buffer_text(&events));
	array_free(&events);
	if (table->layout->time_ranges)
		fprintf(out, " (time slices: %s)", table->layout->time_ranges);
	fprintf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", table->event->total.period);
}

/* In a group, the limit, like the trees, is that of its first event. */
static uint64_t leading_period(const struct report_table *table, const struct row *row)
{
	return row->context->event == table->event->events.first ? row->period : 0;
}

struct batch {
	const struct report_table *table;
	const struct row *rows;
	struct buffer texts[ROWS_AT_ONCE];
};

static void format_row(void *context, size_t index)
{
	struct batch *batch = context;
	const struct profile *profile = batch->table->profile;
	const struct row *row = &batch->rows[index];
	struct call_tree tree = { 0 };

	report_table_add_row(&batch->texts[index], batch->table, row);
	buffer_add_text(&batch->texts[index], "\n");
	if (row->paths.count && row->context->event == batch->table->event->events.first) {
		call_tree_build(&tree, profile, row,
				profile_event_total(profile, row->context->event).period);
		tree_text_add(&batch->texts[index], profile, row, &tree);
		call_tree_free(&tree);
	}
}

static void print_rows(FILE *out, const struct report_table *table)
{
	const struct event_profile *event = table->event;
	struct batch batch = { .table = table };
	uint64_t whole = profile_event_total(table->profile, event->events.first).period;
	size_t shown = 0;

	while (shown < event->row_count &&
	       (!table->layout->most_rows || shown < table->layout->most_rows) &&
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

/* The names that the filter allows in a column, or NULL. It does not go by branches' targets. */
static const struct interner *names_allowed(const struct filter *filter, const struct sort_key *key,
					    bool counts_branches)
{
	if (sort_key_is(key, "comm"))
		return &filter->comms;
	if (counts_branches)
		return NULL;
	return key->names_binary ? &filter->dsos : key->names_function ? &filter->symbols : NULL;
}

/* A column that a filter leaves one value for is said once, above the table. */
static struct report_columns print_fixed_columns(FILE *out, const struct profile_settings *settings,
						 const struct filter *filter, bool quiet)
{
	const struct sort_order *sort = &settings->sort;
	struct report_columns columns = { 0 };

	for (size_t i = 0; i < sort->count; i++) {
		const struct interner *names =
			names_allowed(filter, sort->keys[i], settings->counts_branches);

		if (!names || names->values.count != 1)
			columns.items[columns.count++] = i;
		else if (!quiet)
			fprintf(out, "# %s: %s\n", sort->keys[i]->name,
				(const char *)names->values.items->bytes);
	}
	return columns.count ? columns : report_all_columns(sort);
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
	struct report_table table = {
		.profile = profile,
		.session = session,
		.layout = layout,
		.columns = print_fixed_columns(out, &profile->settings, &session->filter,
					       layout->quiet),
	};

	if (!layout->quiet)
		fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			reader_lost_samples(session->reader));
	array_for_each (event, &profile->events) {
		table.event = event;
		report_table_measure(&table);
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
