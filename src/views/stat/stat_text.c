#include "views/stat/stat_text.h"

#include "base/clock.h"
#include "base/text.h"
#include "views/stat/stat_line.h"
#include "views/text/csv_text.h"

#include <inttypes.h>
#include <math.h>

enum {
	VALUE_WIDTH = 18,
	LEAST_UNIT_WIDTH = 4,
	NAME_WIDTH = 32,
	RATIO_WIDTH = 35,
	INTERVALS_PER_HEADING = 25,
};

struct printer {
	FILE *out;
	const struct stat_layout *layout;
	const struct stat_totals *totals;
	const char *time, *why_estimated;
	int unit_width;
	struct buffer text; /* the line so far */
	struct arena arena;
};

static bool is_for_people(const struct stat_layout *layout)
{
	return !layout->json && !layout->separator;
}

static void pad_to(struct buffer *text, size_t column)
{
	if (text->count < column)
		buffer_fill(text, ' ', column - text->count);
}

static void end_line(struct printer *printer)
{
	struct buffer *text = &printer->text;

	while (is_for_people(printer->layout) && text->count && *array_last(text) == ' ')
		text->count--;
	array_push(text, '\n');
	fwrite(text->items, 1, text->count, printer->out);
	text->count = 0;
}

static int decimals_of(const struct stat_event *event)
{
	double scale = stat_event_scale(event);

	return floor(scale) < scale ? 2 : 0;
}

static int ratio_decimals(const struct ratio *ratio)
{
	return ratio->form == RATIO_FINE || ratio->form == RATIO_FINE_PERCENT ? 3 : 2;
}

static void add_ratio_column(struct buffer *text, const struct ratio *ratio)
{
	static const char *const signs[] = { [RATIO_FINE] = "",
					     [RATIO_COARSE] = " ",
					     [RATIO_PERCENT] = "%",
					     [RATIO_FINE_PERCENT] = " %" };
	size_t end = text->count + RATIO_WIDTH;
	int decimals = ratio_decimals(ratio);

	if (ratio->unit)
		buffer_format(text, " # %*.*f%s %s", 5 + decimals, decimals, ratio->value,
			      signs[ratio->form], ratio->unit);
	pad_to(text, end);
}

static void start_columns(struct buffer *text, const struct stat_line *line)
{
	const char *dash = line->thread ? strrchr(line->thread, '-') : NULL;

	if (line->time)
		buffer_format(text, "%16s ", line->time);
	if (line->cpu >= 0)
		buffer_format(text, "CPU%-8d", line->cpu);
	if (dash)
		buffer_format(text, "%16.*s%-8s ", (int)(dash - line->thread), line->thread, dash);
}

static void print_columns(struct printer *printer, const struct stat_line *line)
{
	const struct stat_event *event = line->event;
	struct buffer *text = &printer->text;

	start_columns(text, line);
	if (line->no_value)
		buffer_format(text, "%*s", VALUE_WIDTH, line->no_value);
	else
		buffer_format(text, "%'*.*f", VALUE_WIDTH, decimals_of(event), line->value);
	buffer_format(text, " %-*s %-*s", printer->unit_width, stat_event_unit(event), NAME_WIDTH,
		      event->name);
	if (event->cgroup)
		buffer_format(text, " %s", event->cgroup);

	size_t ratio_column = text->count;

	add_ratio_column(text, &line->ratio);
	if (line->second_ratio.unit) {
		end_line(printer);
		start_columns(text, line);
		pad_to(text, ratio_column);
		add_ratio_column(text, &line->second_ratio);
	}
	if (line->spread > 0)
		buffer_format(text, "  ( +-%6.2f%% )", line->spread);
	if (line->share < 100)
		buffer_format(text, "  (%.2f%%)", line->share);
	end_line(printer);
}

static void add_field(struct buffer *text, const char *name, const char *separator)
{
	csv_add_text(text, name, separator, '_');
	buffer_add_text(text, separator);
}

static void start_fields(struct buffer *text, const struct stat_line *line, const char *separator)
{
	if (line->time)
		buffer_format(text, "%16s%s", line->time, separator);
	if (line->cpu >= 0)
		buffer_format(text, "CPU%d%s", line->cpu, separator);
	if (line->thread)
		add_field(text, line->thread, separator);
}

static void end_fields(struct printer *printer, const struct ratio *ratio)
{
	if (ratio->unit)
		buffer_format(&printer->text, "%.*f", ratio_decimals(ratio), ratio->value);
	buffer_format(&printer->text, "%s%s", printer->layout->separator,
		      ratio->unit ? ratio->unit : "");
	end_line(printer);
}

static void print_fields(struct printer *printer, const struct stat_line *line)
{
	const char *separator = printer->layout->separator;
	const struct stat_event *event = line->event;
	struct buffer *text = &printer->text;

	start_fields(text, line, separator);
	if (line->no_value)
		buffer_add_text(text, line->no_value);
	else
		buffer_format(text, "%.*f", decimals_of(event), line->value);
	buffer_add_text(text, separator);
	add_field(text, stat_event_unit(event), separator);
	add_field(text, event->name, separator);
	if (event->cgroup)
		add_field(text, event->cgroup, separator);
	if (line->has_spread)
		buffer_format(text, "%.2f%%%s", line->spread, separator);
	buffer_format(text, "%.0f%s%.2f%s", line->running_ns, separator, line->share, separator);
	end_fields(printer, &line->ratio);
	if (!line->second_ratio.unit)
		return;
	start_fields(text, line, separator);
	for (int empty = 5 + (event->cgroup != NULL) + line->has_spread; empty--;)
		buffer_add_text(text, separator);
	end_fields(printer, &line->second_ratio);
}

static const char *thread_label(struct printer *printer, const struct count_owner *owner)
{
	return arena_format(&printer->arena, "%s-%d", text_printable(&printer->arena, owner->name),
			    owner->tid);
}

static void print_cell(struct printer *printer, size_t row, size_t event)
{
	const struct stat_totals *totals = printer->totals;
	const struct stat_layout *layout = printer->layout;
	const struct stat_cell *cell = stat_totals_cell(totals, row, event);
	const struct count_owner *owner = &totals->owners.items[row];
	struct stat_line line = {
		.time = printer->time,
		.thread = layout->rows == STAT_BY_THREAD ? thread_label(printer, owner) : NULL,
		.cpu = layout->rows == STAT_BY_CPU ? owner->cpu : -1,
		.event = &totals->events[event],
		.value = cell->value.mean * stat_event_scale(&totals->events[event]),
		.running_ns = cell->running.mean,
		.share = stat_cell_share(cell),
		.has_spread = totals->elapsed.count > 1,
		.spread = series_error_percent(&cell->value),
		.ratio = stat_ratio(totals, row, event),
		.second_ratio = stat_second_ratio(totals, row, event),
		.why_estimated = printer->why_estimated,
	};

	if (cell->state == COUNT_UNSUPPORTED)
		line.no_value = "<not supported>";
	else if (cell->value.count == 0)
		line.no_value = "<not counted>";
	if (layout->json)
		stat_line_print_json(printer->out, &line);
	else if (layout->separator)
		print_fields(printer, &line);
	else
		print_columns(printer, &line);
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

static void print_event(struct printer *printer, size_t event)
{
	const struct stat_layout *layout = printer->layout;
	ARRAY(struct ranked_row) rows = { 0 };

	for (size_t row = 0; row < printer->totals->owners.count; row++) {
		const struct stat_cell *cell = stat_totals_cell(printer->totals, row, event);
		bool is_elsewhere = cell->state == COUNT_ELSEWHERE && layout->rows != STAT_ONE_ROW;

		if (!is_elsewhere && (cell->value.mean > 0 || !layout->hides_zeroes))
			array_push(&rows, (struct ranked_row){ cell->value.mean, row });
	}
	if (layout->rows == STAT_BY_THREAD)
		array_sort(&rows, by_value_descending);
	array_for_each (ranked, &rows)
		print_cell(printer, ranked->row, event);
	array_free(&rows);
}

static void print_counts(FILE *out, const struct stat_layout *layout,
			 const struct stat_totals *totals, const char *why_estimated,
			 const char *time)
{
	struct printer printer = { .out = out,
				   .layout = layout,
				   .totals = totals,
				   .time = time,
				   .why_estimated = why_estimated };
	size_t unit_width = LEAST_UNIT_WIDTH;

	for (size_t event = 0; event < totals->event_count; event++)
		unit_width = size_max(unit_width, strlen(stat_event_unit(&totals->events[event])));
	printer.unit_width = (int)unit_width;
	if (why_estimated && !layout->json)
		fprintf(out, "# An estimate, which misses the start of each new thread: %s\n",
			why_estimated);
	for (size_t event = 0; event < totals->event_count; event++)
		print_event(&printer, event);
	array_free(&printer.text);
	arena_free(&printer.arena);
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
		     const struct stat_circumstances *circumstances)
{
	if (is_for_people(layout)) {
		fprintf(out, "\n Performance counter stats for %s", layout->subject);
		if (totals->elapsed.count > 1)
			fprintf(out, " (%.0f runs)", totals->elapsed.count);
		fputs(":\n\n", out);
	}
	print_counts(out, layout, totals, circumstances->why_estimated, NULL);
	if (is_for_people(layout)) {
		fputs(totals->event_count ? "\n" : "", out);
		print_times(out, &totals->elapsed, circumstances);
	}
}

void stat_text_print_interval(FILE *out, const struct stat_layout *layout,
			      const struct stat_totals *totals,
			      const struct stat_circumstances *circumstances, uint64_t number,
			      uint64_t end_ns)
{
	static const char *const owners[] = { [STAT_ONE_ROW] = "",
					      [STAT_BY_CPU] = " CPU       ",
					      [STAT_BY_THREAD] = "             comm-pid     " };
	char time[32];

	snprintf(time, sizeof time, "%" PRIu64 ".%09" PRIu64, end_ns / NS_PER_SECOND,
		 end_ns % NS_PER_SECOND);
	if (is_for_people(layout) && number % INTERVALS_PER_HEADING == 0)
		fprintf(out, "#           time%s             counts unit events\n",
			owners[layout->rows]);
	print_counts(out, layout, totals, circumstances->why_estimated, time);
}
