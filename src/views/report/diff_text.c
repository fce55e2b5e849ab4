#include "views/report/diff_text.h"

#include "base/text.h"
#include "views/text/amount.h"
#include "views/text/csv_text.h"
#include "views/text/short_name.h"

#include <inttypes.h>
#include <math.h>

enum {
	SHARE_WIDTH = 8,
	MEASURE_WIDTH = 9,
	PERIOD_WIDTH = 14,
	AMOUNT_WIDTH = 6,
	GROWTH_WIDTH = 8,
	FORMULA_WIDTH = 70,
	NUMBER_SUFFIX = 3
};

struct table {
	FILE *out;
	const struct comparison *comparison;
	const struct diff_layout *layout;
	const struct sort_order *sort;
	size_t widths[MOST_SORT_KEYS];
	struct buffer line, dots, cell;
};

/* NAN where there is no ratio. */
static double measure_of(const struct table *table, const struct compared_row *row, size_t side)
{
	double before = (double)row->weights[BASELINE].period,
	       after = (double)row->weights[side].period;

	if (table->layout->measure == DIFF_RATIO)
		return before > 0 ? after / before : NAN;
	if (table->layout->measure == DIFF_WEIGHTED)
		return after * (double)table->layout->weights[1] -
		       before * (double)table->layout->weights[0];
	return comparison_share(table->comparison, row, side) -
	       comparison_share(table->comparison, row, BASELINE);
}

static double rank_of(const struct table *table, const struct compared_row *row)
{
	if (table->layout->shows_amounts && table->layout->ordering_side)
		return fabs(comparison_growth(row, table->layout->ordering_side));

	double measure = table->layout->ordering_side
				 ? measure_of(table, row, table->layout->ordering_side)
				 : 0;

	return isnan(measure)				       ? -INFINITY
	       : table->layout->measure == DIFF_LARGEST_CHANGE ? fabs(measure)
							       : measure;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	const struct compared_row *a = left, *b = right;
	int order = COMPARE(rank_of(table, b), rank_of(table, a));

	for (size_t side = 0; !order && side < table->comparison->side_count; side++)
		order = COMPARE(b->weights[side].period, a->weights[side].period);
	for (size_t i = 0; !order && i < table->sort->count; i++)
		order = strcmp(a->cells[i], b->cells[i]);
	return order;
}

/* Moves the cell to the line. A negative width is for text, which goes to the left. */
static void end_cell(struct table *table, int width, const char *mark)
{
	const char *separator = table->layout->separator, *text = buffer_text(&table->cell);
	size_t padding =
		separator ? 0 : (size_t)abs(width) - size_min(text_width(text), (size_t)abs(width));

	if (separator && table->dots.count)
		buffer_add_text(&table->line, separator);
	buffer_fill(&table->line, ' ', separator ? 0 : 2 + (width > 0 ? padding : 0));
	if (separator && width < 0)
		csv_add_text(&table->line, text, separator, '.');
	else
		buffer_add_text(&table->line, text);
	buffer_format(&table->line, "%*s%s", width < 0 ? (int)padding : 0, "",
		      separator ? "" : mark);
	buffer_add_text(&table->dots, "  ");
	buffer_fill(&table->dots, '.', (size_t)abs(width));
	buffer_fill(&table->dots, ' ', strlen(mark));
	table->cell.count = 0;
}

static void end_line(struct table *table)
{
	while (table->line.count && *array_last(&table->line) == ' ')
		table->line.count--;
	fprintf(table->out, "%s\n", buffer_text(&table->line));
	table->line.count = table->dots.count = 0;
}

/* With more than two recordings, a title says which one it is about. */
static int width_for(const struct table *table, int width)
{
	return width + (table->comparison->side_count > 2 ? NUMBER_SUFFIX : 0);
}

static int measure_width(const struct table *table)
{
	return width_for(table,
			 table->layout->measure == DIFF_WEIGHTED ? PERIOD_WIDTH : MEASURE_WIDTH);
}

/* For the next cell of the line, which is of that key. */
static size_t room_of(const struct table *table, size_t key)
{
	enum { GAP = 2, LEAST_ROOM = 24 };
	size_t taken = table->dots.count + GAP;

	return table->layout->width && table->sort->keys[key]->names_function
		       ? size_max(table->layout->width, taken + LEAST_ROOM) - taken
		       : SIZE_MAX;
}

static void add_title(struct table *table, const char *title, size_t side, int width,
		      const char *mark)
{
	buffer_format(&table->cell, table->comparison->side_count > 2 ? "%s/%zu" : "%s", title,
		      side);
	end_cell(table, width, mark);
}

static void add_relative_growth(struct buffer *out, const struct compared_row *row, size_t side)
{
	uint64_t before = row->weights[BASELINE].period;

	if (before && row->weights[side].period)
		buffer_format(out, "%+.1f%%", 100 * comparison_growth(row, side) / (double)before);
	else
		buffer_add_text(out, before ? "gone" : "new");
}

void diff_text_add_growth(struct buffer *out, const struct comparison *comparison,
			  const struct compared_row *row, size_t side)
{
	amount_add(out, (double)row->weights[BASELINE].period, comparison->counts_nanoseconds);
	buffer_add_text(out, " to ");
	amount_add(out, (double)row->weights[side].period, comparison->counts_nanoseconds);
	buffer_add_text(out, " (");
	add_relative_growth(out, row, side);
	buffer_add_text(out, comparison_ratio_is_noise(row, side) ? " ~)" : ")");
}

static void print_totals(struct table *table)
{
	const struct comparison *comparison = table->comparison;

	for (size_t side = 1; side < comparison->side_count; side++) {
		diff_text_add_growth(&table->cell, comparison, &comparison->total, side);
		if (comparison->runs[0])
			buffer_format(&table->cell, ", as means of %zu and %zu runs",
				      comparison->runs[0], comparison->runs[1]);
		fprintf(table->out, "# In all, from %s\n", buffer_text(&table->cell));
		table->cell.count = 0;
	}
}

static void print_titles(struct table *table)
{
	static const char *const titles[] = { "Delta Abs", "Delta", "Ratio", "Weighted diff" };
	const struct diff_layout *layout = table->layout;
	size_t sides = table->comparison->side_count;

	fprintf(table->out, "# Event '%s'\n", table->comparison->event);
	if (layout->shows_amounts)
		print_totals(table);
	fprintf(table->out, "%s#\n",
		layout->separator ? "" : "# A change marked ~ is within sampling noise.\n");
	for (size_t side = 0; sides > 2 && side < sides; side++)
		fprintf(table->out, "%s#  [%zu] %s%s\n%s", side ? "" : "# Data files:\n", side,
			layout->names[side], side ? "" : " (Baseline)",
			side + 1 == sides ? "#\n" : "");
	add_title(table, "Baseline", BASELINE, width_for(table, SHARE_WIDTH), "");
	for (size_t side = 1; side < sides; side++) {
		add_title(table, titles[layout->measure], side, measure_width(table), "  ");
		if (layout->shows_formula)
			add_title(table, "Formula", side, FORMULA_WIDTH, "");
	}
	for (size_t side = 0; layout->shows_amounts && side < sides; side++) {
		add_title(table, side ? "After" : "Before", side, width_for(table, AMOUNT_WIDTH),
			  "");
		if (side)
			add_title(table, "Change", side, GROWTH_WIDTH, "  ");
	}
	for (size_t side = 0; layout->shows_periods && side < sides; side++)
		add_title(table, side ? "Period" : "Base period", side, PERIOD_WIDTH, "");
	for (size_t i = 0; i < table->sort->count; i++) {
		table->widths[i] = size_min(table->widths[i], room_of(table, i));
		buffer_add_text(&table->cell, table->sort->keys[i]->title);
		end_cell(table, -(int)table->widths[i], "");
	}

	char *dots = copy_string(buffer_text(&table->dots) + 1);

	if (layout->separator)
		fputs("# ", table->out);
	else
		*table->line.items = '#';
	end_line(table);
	if (!layout->separator)
		fprintf(table->out, "#%s\n#\n", dots);
	free(dots);
}

static void add_formula(struct table *table, const struct compared_row *row, size_t side)
{
	uint64_t before = row->weights[BASELINE].period, after = row->weights[side].period;
	const struct weight *totals = table->comparison->total.weights;
	const int64_t *weights = table->layout->weights;

	if (table->layout->measure == DIFF_RATIO)
		buffer_format(&table->cell, "%" PRIu64 " / %" PRIu64, after, before);
	else if (table->layout->measure == DIFF_WEIGHTED)
		buffer_format(&table->cell,
			      "(%" PRIu64 " * %" PRId64 ") - (%" PRIu64 " * %" PRId64 ")", after,
			      weights[1], before, weights[0]);
	else
		buffer_format(&table->cell,
			      "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64
			      ")",
			      after, totals[side].period, before, totals[BASELINE].period);
	end_cell(table, FORMULA_WIDTH, "");
}

static void add_change(struct table *table, const struct compared_row *row, size_t side)
{
	enum diff_measure kind = table->layout->measure;
	double measure = measure_of(table, row, side);
	bool is_noise = kind == DIFF_RATIO
				? comparison_ratio_is_noise(row, side)
				: kind != DIFF_WEIGHTED &&
					  comparison_share_is_noise(table->comparison, row, side);

	if (isnan(measure))
		buffer_add_text(&table->cell, "N/A");
	else if (kind >= DIFF_RATIO)
		buffer_format(&table->cell, "%.*f", kind == DIFF_RATIO ? 6 : 0, measure);
	else
		buffer_format(&table->cell, "%+.2f%%", measure);
	end_cell(table, measure_width(table), is_noise ? " ~" : "  ");
	if (table->layout->shows_formula)
		add_formula(table, row, side);
}

static void print_row(struct table *table, const struct compared_row *row)
{
	size_t sides = table->comparison->side_count;

	if (row->weights[BASELINE].samples)
		buffer_format(&table->cell, "%.2f%s",
			      comparison_share(table->comparison, row, BASELINE),
			      table->layout->separator ? "" : "%");
	end_cell(table, width_for(table, SHARE_WIDTH), "");
	for (size_t side = 1; side < sides; side++)
		add_change(table, row, side);
	for (size_t side = 0; table->layout->shows_amounts && side < sides; side++) {
		amount_add(&table->cell, (double)row->weights[side].period,
			   table->comparison->counts_nanoseconds);
		end_cell(table, width_for(table, AMOUNT_WIDTH), "");
		if (side) {
			double growth = comparison_growth(row, side);

			buffer_add_text(&table->cell, growth > 0 ? "+" : growth < 0 ? "-" : "");
			amount_add(&table->cell, fabs(growth),
				   table->comparison->counts_nanoseconds);
			end_cell(table, GROWTH_WIDTH,
				 comparison_ratio_is_noise(row, side) ? " ~" : "  ");
		}
	}
	for (size_t side = 0; table->layout->shows_periods && side < sides; side++) {
		buffer_add_decimal(&table->cell, row->weights[side].period, 0);
		end_cell(table, PERIOD_WIDTH, "");
	}
	for (size_t i = 0; i < table->sort->count; i++) {
		short_name_add(&table->cell, row->cells[i], room_of(table, i));
		end_cell(table, -(int)table->widths[i], "");
	}
	end_line(table);
}

void diff_sort_rows(struct comparison *comparison, const struct diff_layout *layout)
{
	struct table table = { .comparison = comparison,
			       .layout = layout,
			       .sort = comparison->sort };

	qsort_r(array_reserve(&comparison->rows, 1), comparison->rows.count,
		sizeof(struct compared_row), compare_rows, &table);
}

void diff_text_print(FILE *out, const struct comparison *comparison,
		     const struct diff_layout *layout)
{
	const struct sort_order *sort = comparison->sort;
	struct table table = { out, comparison, layout, .sort = sort };

	for (size_t i = 0; i < sort->count; i++) {
		table.widths[i] = strlen(sort->keys[i]->title);
		array_for_each (row, &comparison->rows)
			table.widths[i] = size_max(table.widths[i], text_width(row->cells[i]));
	}
	if (!layout->quiet)
		print_titles(&table);
	array_for_each (row, &comparison->rows)
		if (!layout->only_baseline || row->weights[BASELINE].samples)
			print_row(&table, row);
	fputs("\n", out);
	array_free(&table.line);
	array_free(&table.dots);
	array_free(&table.cell);
}
