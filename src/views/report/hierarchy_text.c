#include "views/report/hierarchy_text.h"

#include "base/text.h"
#include "views/report/tree_text.h"

enum { INDENT = 3 };

/* Rows that agree on the levels so far. */
struct group {
	struct row sum;
	struct row_extras extras;
	const struct row **rows;
	size_t count;
};

struct printer {
	FILE *out;
	const struct report_table *table;
	size_t levels[MOST_SORT_KEYS], level_count; /* the table's columns that are not measures */
	size_t level; /* that is being sorted */
	uint64_t rows_left;
	struct buffer text;
};

static size_t column_of_level(const struct printer *printer)
{
	return printer->table->columns.items[printer->levels[printer->level]].index;
}

static int by_value(const void *left, const void *right, void *context)
{
	const struct printer *printer = context;
	const struct sort_order *sort = &printer->table->profile->settings.sort;
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;
	size_t column = column_of_level(printer);

	return sort_key_compare(sort->keys[column], row_value(a, sort, column),
				row_value(b, sort, column));
}

static int by_rank(const void *left, const void *right, void *context)
{
	const struct printer *printer = context;
	struct group a = *(const struct group *)left, b = *(const struct group *)right;

	a.sum.extras = &a.extras;
	b.sum.extras = &b.extras;

	int order = profile_rank(printer->table->profile, &a.sum, &b.sum,
				 &(size_t){ column_of_level(printer) });

	if (!order)
		order = COMPARE(b.sum.period, a.sum.period);
	return order ? order : by_value(a.rows, b.rows, context);
}

static void add_to_group(struct group *group, const struct row *row)
{
	weight_add(&group->sum.self, row->self);
	group->sum.period += row->period;
	if (row->extras) {
		extra_sums_add(&group->extras.self, &row->extras->self);
		group->extras.latency += row->extras->latency;
	}
	group->count++;
}

static void print_line(struct printer *printer, const struct row *sum, size_t level)
{
	const struct report_table *table = printer->table;
	struct buffer *text = &printer->text;

	buffer_fill(text, ' ', INDENT * level);
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].key->subject == ABOUT_MEASURE) {
			buffer_add_text(text, "  ");
			report_table_add_numbers(text, table, sum, i);
		}
	buffer_fill(text, ' ', INDENT * (printer->level_count - 1) + 2);

	size_t start = text->count;

	report_table_add_cell(text, table, sum, printer->levels[level]);

	const char *cell = buffer_text(text) + start;

	fprintf(printer->out, "%.*s%s\n", (int)start, text->items, cell + strspn(cell, " "));
	text->count = 0;
}

static void print_tree(struct printer *printer, const struct row *row)
{
	const struct profile *profile = printer->table->profile;
	struct call_tree tree = { 0 };

	call_tree_build(&tree, profile, row,
			profile_event_total(profile, row->context->event).period);
	tree_text_add(&printer->text, profile, row, &tree, printer->table->layout->width);
	fputs(buffer_text(&printer->text), printer->out);
	printer->text.count = 0;
	call_tree_free(&tree);
}

/* On the last level each row stands alone, since two binaries can have a function of one name. */
static void print_level(struct printer *printer, const struct row **rows, size_t count,
			size_t level)
{
	const struct profile *profile = printer->table->profile;
	bool is_last = level + 1 == printer->level_count;
	ARRAY(struct group) groups = { 0 };

	printer->level = level;
	qsort_r(rows, count, sizeof *rows, by_value, printer);
	for (size_t i = 0; i < count; i++) {
		if (!i || is_last || by_value(&rows[i - 1], &rows[i], printer))
			array_push(&groups, (struct group){ { rows[i]->context, rows[i]->place,
							      .source = rows[i]->source },
							    .rows = &rows[i] });
		add_to_group(array_last(&groups), rows[i]);
	}
	qsort_r(array_reserve(&groups, 1), groups.count, sizeof *groups.items, by_rank, printer);
	array_for_each (group, &groups) {
		group->sum.extras = &group->extras;
		if (!printer->rows_left || profile_measure(profile, &group->sum, MEASURE_OVERHEAD) <
						   profile->settings.percent_limit)
			continue;
		printer->rows_left--;
		print_line(printer, &group->sum, level);
		if (!is_last)
			print_level(printer, group->rows, group->count, level + 1);
		else if (group->rows[0]->shows_tree)
			print_tree(printer, group->rows[0]);
	}
	array_free(&groups);
}

static void print_titles(const struct printer *printer)
{
	struct report_table numbers = *printer->table;
	const struct report_table *table = printer->table;
	struct buffer lines[2] = { 0 }, names = { 0 };
	size_t indent = INDENT * (printer->level_count - 1), widest = 0;

	numbers.columns.count = 0;
	for (size_t i = 0; i < table->columns.count; i++) {
		const char *title = table->columns.items[i].key->title;

		if (table->columns.items[i].key->subject == ABOUT_MEASURE) {
			numbers.widths[numbers.columns.count] = table->widths[i];
			numbers.columns.items[numbers.columns.count++] = table->columns.items[i];
		} else {
			buffer_format(&names, "%s%s", names.count ? " / " : "",
				      title + strspn(title, " "));
			widest = size_max(widest, table->widths[i]);
		}
	}
	report_table_add_titles(lines, &numbers);
	fprintf(printer->out, "#%*s%s  %s\n", (int)indent, "",
		buffer_text(&lines[0]) + !!lines[0].count, buffer_text(&names));
	lines[1].count = 0;
	buffer_fill(&lines[1], '.', indent + size_max(lines[0].count, 2) - 2);
	buffer_add_text(&lines[1], "  ");
	buffer_fill(&lines[1], '.', size_max(names.count, widest + indent));
	fprintf(printer->out, "# %s\n#\n", buffer_text(&lines[1]));
	array_free(&lines[0]);
	array_free(&lines[1]);
	array_free(&names);
}

void hierarchy_text_print(FILE *out, const struct report_table *table)
{
	struct printer printer = { out, table,
				   .rows_left = table->layout->most_rows ? table->layout->most_rows
									 : UINT64_MAX };
	const struct event_profile *event = table->event;
	const struct row **rows = allocate_zeroed(event->row_count + 1, sizeof *rows);

	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].key->subject != ABOUT_MEASURE)
			printer.levels[printer.level_count++] = i;
	for (size_t i = 0; i < event->row_count; i++)
		rows[i] = &event->rows[i];
	if (!table->layout->quiet)
		print_titles(&printer);
	print_level(&printer, rows, event->row_count, 0);
	array_free(&printer.text);
	free(rows);
}
