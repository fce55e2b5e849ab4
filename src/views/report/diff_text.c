#include "views/report/diff_text.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

enum { MEASURE_WIDTH = 9, PERIOD_WIDTH = 14 };

struct table {
	const struct comparison *comparison;
	const struct diff_layout *layout;
	const struct sort_order *sort;
	size_t widths[MOST_SORT_KEYS];
};

/* NAN where there is no ratio. */
static double measure_of(const struct table *table, const struct compared_row *row)
{
	uint64_t before = row->weights[SIDE_BASE].period;

	if (table->layout->measure == DIFF_RATIO)
		return before ? (double)row->weights[SIDE_NEW].period / (double)before : NAN;
	return comparison_share(table->comparison, row, SIDE_NEW) -
	       comparison_share(table->comparison, row, SIDE_BASE);
}

/* As in perf, only delta-abs leaves the order of the baseline. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	const struct compared_row *a = left, *b = right;
	int order = table->layout->measure == DIFF_LARGEST_CHANGE
			    ? COMPARE(fabs(measure_of(table, b)), fabs(measure_of(table, a)))
			    : 0;

	for (enum side side = 0; !order && side < SIDE_COUNT; side++)
		order = COMPARE(b->weights[side].period, a->weights[side].period);
	for (size_t i = 0; !order && i < table->sort->count; i++)
		order = strcmp(a->cells[i], b->cells[i]);
	return order;
}

static void print_cell(FILE *out, const struct table *table, size_t column, const char *text)
{
	bool is_last = column + 1 == table->sort->count;

	fprintf(out, "  %s%*s%s", text,
		is_last ? 0 : (int)(table->widths[column] - text_width(text)), "",
		is_last ? "\n" : "");
}

static void print_titles(FILE *out, const struct table *table, const char *event)
{
	static const char *const titles[] = { "Delta Abs", "Delta", "Ratio" };
	struct buffer dots = { 0 };

	fprintf(out,
		"# Event '%s'\n# A change marked ~ is within sampling noise.\n#\n# Baseline  %*s  ",
		event, MEASURE_WIDTH, titles[table->layout->measure]);
	buffer_add_text(&dots, "# ........  .........  ");
	if (table->layout->shows_periods) {
		fprintf(out, "  %*s  %*s", PERIOD_WIDTH, "Base period", PERIOD_WIDTH, "Period");
		buffer_add_text(&dots, "  ..............  ..............");
	}
	for (size_t i = 0; i < table->sort->count; i++) {
		print_cell(out, table, i, table->sort->keys[i]->title);
		buffer_add_text(&dots, "  ");
		buffer_fill(&dots, '.', table->widths[i]);
	}
	fprintf(out, "%.*s\n#\n", (int)dots.count, dots.items);
	array_free(&dots);
}

static void print_row(FILE *out, const struct table *table, const struct compared_row *row)
{
	bool is_ratio = table->layout->measure == DIFF_RATIO;
	double measure = measure_of(table, row);

	if (row->weights[SIDE_BASE].samples)
		fprintf(out, "%9.2f%%", comparison_share(table->comparison, row, SIDE_BASE));
	else
		fprintf(out, "%10s", "");
	if (isnan(measure))
		fprintf(out, "  %*s", MEASURE_WIDTH, "N/A");
	else if (is_ratio)
		fprintf(out, "  %*.6f", MEASURE_WIDTH, measure);
	else
		fprintf(out, "  %+*.2f%%", MEASURE_WIDTH - 1, measure);
	fputs((is_ratio ? comparison_ratio_is_noise(row)
			: comparison_share_is_noise(table->comparison, row))
		      ? " ~"
		      : "  ",
	      out);
	for (enum side side = 0; table->layout->shows_periods && side < SIDE_COUNT; side++)
		fprintf(out, "  %*" PRIu64, PERIOD_WIDTH, row->weights[side].period);
	for (size_t i = 0; i < table->sort->count; i++)
		print_cell(out, table, i, row->cells[i]);
}

void diff_text_print(FILE *out, struct comparison *comparison, const struct sort_order *sort,
		     const char *event, const struct diff_layout *layout)
{
	struct table table = { .comparison = comparison, .layout = layout, .sort = sort };

	for (size_t i = 0; i < sort->count; i++) {
		table.widths[i] = strlen(sort->keys[i]->title);
		array_for_each (row, &comparison->rows)
			table.widths[i] = size_max(table.widths[i], text_width(row->cells[i]));
	}
	qsort_r(array_reserve(&comparison->rows, 1), comparison->rows.count,
		sizeof(struct compared_row), compare_rows, &table);
	if (!layout->quiet)
		print_titles(out, &table, event);
	array_for_each (row, &comparison->rows)
		if (!layout->only_baseline || row->weights[SIDE_BASE].samples)
			print_row(out, &table, row);
	fputs("\n", out);
}
