#include "views/report/report_text.h"

#include "base/parallel.h"
#include "views/report/hierarchy_text.h"
#include "views/report/tree_text.h"

#include <inttypes.h>

enum { ROWS_AT_ONCE = 64 };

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
	fprintf(out, "\n# %s: %" PRIu64 "\n#\n",
		table->layout->is_by_weight ? "Total weight " : "Event count (approx.)",
		table->event->total.period);
}

/* In a group, the limit, like the trees, is that of its first event. */
static bool is_over_limit(const struct report_table *table, const struct row *row)
{
	const struct profile *profile = table->profile;

	return (row->context->event == table->event->events.first
			? profile_measure(profile, row, MEASURE_CHILDREN)
			: 0) >= profile->settings.percent_limit &&
	       row->self.samples >= table->layout->least_samples;
}

struct batch {
	FILE *out;
	const struct report_table *table;
	ARRAY(const struct row *) rows;
	struct buffer texts[ROWS_AT_ONCE];
};

/* The outermost functions have a row each, and all the same tree. */
static bool repeats_tree(const struct report_table *table, const struct row *row)
{
	const struct profile *profile = table->profile;

	return profile->settings.is_tidy && profile_starts_at_callers(&profile->settings) &&
	       row > table->event->rows && !row->self.samples && row->period == row[-1].period &&
	       profile_row_is_under(profile, row, &row[-1]);
}

static void format_row(void *context, size_t index)
{
	struct batch *batch = context;
	const struct profile *profile = batch->table->profile;
	const struct row *row = batch->rows.items[index];
	struct buffer *text = &batch->texts[index % ROWS_AT_ONCE];
	struct call_tree tree = { 0 };

	report_table_add_row(text, batch->table, row);
	buffer_add_text(text, "\n");
	if (row->shows_tree && row->context->event == batch->table->event->events.first &&
	    !repeats_tree(batch->table, row)) {
		call_tree_build(&tree, profile, row,
				profile_event_total(profile, row->context->event).period);
		tree_text_add(text, profile, row, &tree, batch->table->layout->width);
		call_tree_free(&tree);
	}
}

static bool print_row(void *context, size_t index)
{
	struct batch *batch = context;
	struct buffer *text = &batch->texts[index % ROWS_AT_ONCE];

	fwrite(text->items, 1, text->count, batch->out);
	text->count = 0;
	return !ferror(batch->out);
}

static void print_rows(FILE *out, const struct report_table *table)
{
	const struct row *end = table->event->rows + table->event->row_count;
	uint64_t most = table->layout->most_rows ? table->layout->most_rows : UINT64_MAX;
	struct batch batch = { out, .table = table };

	if (!table->layout->quiet)
		print_titles(out, table);
	for (const struct row *row = table->event->rows; row < end && batch.rows.count < most;
	     row++)
		if (is_over_limit(table, row))
			array_push(&batch.rows, row);

	/* Only a tree is worth another thread. */
	size_t count = batch.rows.count;

	while (count && !batch.rows.items[count - 1]->shows_tree)
		count--;
	parallel_in_order(
		(struct ordered_work){ count, ROWS_AT_ONCE, format_row, print_row, &batch });
	for (; count < batch.rows.count && !ferror(out); count++) {
		format_row(&batch, count);
		print_row(&batch, count);
	}
	for (size_t i = 0; i < ROWS_AT_ONCE; i++)
		array_free(&batch.texts[i]);
	array_free(&batch.rows);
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
	const struct report_columns all = report_all_columns(settings);
	struct report_columns columns = { 0 };
	bool has_key = false;

	for (const struct report_column *column = all.items; column < all.items + all.count;
	     column++) {
		const struct interner *names =
			names_allowed(filter, column->key, settings->counts_branches);

		if (!names || names->values.count != 1 ||
		    key_list_has(&settings->sort.fields, column->key)) {
			columns.items[columns.count++] = *column;
			has_key |= column->key->subject != ABOUT_MEASURE;
		} else if (!quiet) {
			fprintf(out, "# %s: %s\n", column->key->name,
				(const char *)names->values.items->bytes);
		}
	}
	return has_key ? columns : all;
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
		if (!layout->quiet)
			print_totals(out, &table);
		if (layout->is_hierarchy && profile->settings.sort.count)
			hierarchy_text_print(out, &table);
		else
			print_rows(out, &table);
		fputs("\n\n", out);
	}
	if (profile->tally.branches.total && !layout->quiet)
		print_branch_types(out, &profile->tally.branches);
}
