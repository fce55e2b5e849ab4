#include "views/stat/stat_text.h"

#include "base/clock.h"
#include "base/text.h"
#include "views/stat/stat_line.h"

#include <inttypes.h>
#include <math.h>

enum { LEAST_UNIT_WIDTH = 4, INTERVALS_PER_HEADING = 25 };

struct printer {
	const struct stat_layout *layout;
	const struct stat_totals *totals;
	const char *time;
	bool needs_heading;
	int unit_width;
	struct buffer text;
};

static bool is_for_people(const struct stat_layout *layout)
{
	return !layout->json && !layout->separator;
}

static void add_line(struct printer *printer, struct stat_line *line)
{
	const struct stat_layout *layout = printer->layout;

	if (printer->needs_heading && is_for_people(layout))
		stat_columns_add_heading(&printer->text, layout, line);
	else if (printer->needs_heading && layout->separator && layout->only_metrics)
		stat_fields_add_heading(&printer->text, layout, line);
	printer->needs_heading = false;
	if (layout->json)
		stat_json_add_line(&printer->text, layout, line);
	else if (layout->separator)
		stat_fields_add_line(&printer->text, layout, line);
	else
		stat_columns_add_line(&printer->text, layout, line, printer->unit_width);
	array_free(&line->ratios);
}

/* NULL if an earlier CPU has shown that core. */
static const char *label_of_core(const struct stat_totals *totals, size_t row)
{
	const char *const *labels = totals->cpu_labels.items,
			  *own = labels[totals->rows.items[row].cpu];

	while (row--)
		if (text_equals(labels[totals->rows.items[row].cpu], own))
			return NULL;
	return own;
}

static void add_cell(struct printer *printer, size_t row, size_t event)
{
	const struct stat_totals *totals = printer->totals;
	const struct stat_layout *layout = printer->layout;
	const struct stat_cell *cell = stat_totals_cell(totals, row, event);
	bool is_of_core = totals->events[event].is_per_core && layout->rows == STAT_BY_CPU &&
			  !layout->shows_threads_of_cores;
	struct stat_line line = {
		.time = printer->time,
		.label = is_of_core ? label_of_core(totals, row) : totals->rows.items[row].label,
		.counters = cell->counters,
		.event = &totals->events[event],
		.no_value = cell->state == COUNT_UNSUPPORTED ? "<not supported>"
			    : cell->value.count == 0	     ? "<not counted>"
							     : NULL,
		.value = cell->value.mean * stat_event_scale(&totals->events[event]),
		.running_ns = cell->running.mean,
		.share = stat_cell_share(cell),
		.has_spread = totals->elapsed.count > 1,
		.spread = series_error_percent(&cell->value),
	};

	if (!line.label || line.event->joins_previous ||
	    (cell->state == COUNT_ELSEWHERE && layout->rows != STAT_ONE_ROW) ||
	    (layout->hides_zeroes && cell->value.mean == 0))
		return;
	stat_ratios_add(&line.ratios, layout->metrics, totals, row, event);
	add_line(printer, &line);
}

struct ranked_row {
	double value;
	size_t row;
};

static int by_value_descending(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	return COMPARE(b->value, a->value) ? COMPARE(b->value, a->value) : COMPARE(a->row, b->row);
}

static void add_event(struct printer *printer, size_t event)
{
	ARRAY(struct ranked_row) rows = { 0 };

	for (size_t row = 0; row < printer->totals->rows.count; row++)
		array_push(&rows, (struct ranked_row){
					  stat_totals_cell(printer->totals, row, event)->value.mean,
					  row });
	if (printer->layout->rows == STAT_BY_THREAD)
		array_sort(&rows, by_value_descending);
	array_for_each (ranked, &rows)
		add_cell(printer, ranked->row, event);
	array_free(&rows);
}

/* Each cgroup has a line of its own, with the same columns. */
static void add_metrics(struct printer *printer, size_t row)
{
	const struct stat_totals *totals = printer->totals;
	struct metrics *metrics = printer->layout->metrics;
	size_t per_line =
		metrics->events_per_cgroup ? metrics->events_per_cgroup : totals->event_count;

	for (size_t first = 0; first < totals->event_count; first += per_line) {
		const char *cgroup = metrics->events_per_cgroup ? totals->events[first].cgroup : "";
		const char *own = totals->rows.items[row].label;
		char *label = format_string("%s%s%s", own, *own && *cgroup ? ":" : "", cgroup);
		struct stat_line line = { printer->time, label,
					  .counters =
						  stat_totals_cell(totals, row, first)->counters };

		for (size_t event = first; event < first + per_line; event++)
			stat_ratios_add(&line.ratios, metrics, totals, row, event);
		add_line(printer, &line);
		free(label);
	}
}

static void print_counts(FILE *out, struct printer printer, const char *why_estimated)
{
	const struct stat_totals *totals = printer.totals;
	bool is_by_row = stat_rows_have_counters(printer.layout->rows);
	size_t unit_width = LEAST_UNIT_WIDTH;

	for (size_t event = 0; event < totals->event_count; event++)
		unit_width = size_max(unit_width, strlen(stat_event_unit(&totals->events[event])));
	printer.unit_width = (int)unit_width;
	if (why_estimated && !printer.layout->json)
		fprintf(out, "# " STAT_IS_ESTIMATE ": %s\n", why_estimated);
	if (printer.layout->only_metrics)
		for (size_t row = 0; row < totals->rows.count; row++)
			add_metrics(&printer, row);
	else if (is_by_row)
		for (size_t row = 0; row < totals->rows.count; row++)
			for (size_t event = 0; event < totals->event_count; event++)
				add_cell(&printer, row, event);
	else
		for (size_t event = 0; event < totals->event_count; event++)
			add_event(&printer, event);
	fputs(buffer_text(&printer.text), out);
	array_free(&printer.text);
}

/* Each # is 5% off the mean. */
static void print_runs(FILE *out, const struct stat_totals *totals)
{
	double mean = totals->elapsed.mean / 1e9;

	fputs("       # Table of individual measurements:\n", out);
	array_for_each (ns, &totals->elapsed_by_run) {
		double seconds = *ns / 1e9;

		fprintf(out, " %17.9f (%+.9f) %.*s\n", seconds, seconds - mean,
			1 + (int)fmin(20 * fabs(seconds - mean) / seconds, 39),
			"########################################");
	}
	fputs("\n       # Final result:\n", out);
}

static void print_times(FILE *out, const struct series *elapsed,
			const struct stat_circumstances *circumstances)
{
	double seconds = elapsed->mean / 1e9, error = series_error(elapsed) / 1e9;

	if (elapsed->count > 1) {
		/* Enough decimals for three digits of the error. */
		int decimals = error > 0 ? (int)fmin(fmax(ceil(-log10(error)), 0) + 2, 9) : 9;

		fprintf(out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", decimals,
			seconds, decimals, error, series_error_percent(elapsed));
		return;
	}
	fprintf(out, " %17.9f seconds time elapsed\n\n", seconds);
	if (circumstances->has_cpu_times)
		fprintf(out, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
			circumstances->user_seconds, circumstances->system_seconds);
}

void stat_text_print(FILE *out, const struct stat_layout *layout, const struct stat_totals *totals,
		     const struct stat_circumstances *circumstances, bool is_summary)
{
	bool has_label = is_summary && layout->separator && !layout->hides_summary_label;

	if (is_for_people(layout)) {
		fprintf(out, "\n Performance counter stats for %s", layout->subject);
		if (totals->elapsed.count > 1)
			fprintf(out, " (%.0f runs)", totals->elapsed.count);
		fputs(":\n\n", out);
	}
	print_counts(out,
		     (struct printer){ layout, totals, has_label ? "summary" : NULL,
				       .needs_heading = layout->only_metrics &&
							(!is_summary || is_for_people(layout)) },
		     circumstances->why_estimated);
	if (!is_for_people(layout))
		return;
	fputs(totals->event_count ? "\n" : "", out);
	if (layout->lists_runs)
		print_runs(out, totals);
	print_times(out, &totals->elapsed, circumstances);
}

void stat_text_print_interval(FILE *out, const struct stat_layout *layout,
			      const struct stat_totals *totals,
			      const struct stat_circumstances *circumstances, uint64_t number,
			      uint64_t end_ns)
{
	bool repeats_heading = is_for_people(layout) &&
			       (layout->clears_screen || number % INTERVALS_PER_HEADING == 0);
	char time[32];

	snprintf(time, sizeof time, "%" PRIu64 ".%09" PRIu64, end_ns / NS_PER_SECOND,
		 end_ns % NS_PER_SECOND);
	if (layout->clears_screen)
		fputs("\033[H\033[2J", out);
	print_counts(out,
		     (struct printer){ layout, totals, time,
				       .needs_heading = !number || repeats_heading },
		     circumstances->why_estimated);
}
