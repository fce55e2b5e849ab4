#include "views/stat/stat_line.h"

#include "views/text/csv_text.h"

#include <math.h>

enum {
	TIME_WIDTH = 16,
	VALUE_WIDTH = 18,
	NAME_WIDTH = 32,
	RATIO_WIDTH = 35,
	LEAST_METRIC_WIDTH = 20
};

struct row_style stat_row_style(enum stat_rows rows)
{
	static const struct row_style styles[] = {
		[STAT_ONE_ROW] = { "", 0 },	   [STAT_BY_THREAD] = { "thread", 25 },
		[STAT_BY_CPU] = { "cpu", 11 },	   [STAT_BY_CORE] = { "core", 19 },
		[STAT_BY_CACHE] = { "cache", 23 }, [STAT_BY_CLUSTER] = { "cluster", 21 },
		[STAT_BY_DIE] = { "die", 13 },	   [STAT_BY_SOCKET] = { "socket", 7 },
		[STAT_BY_NODE] = { "node", 7 },
	};

	return styles[rows];
}

static int decimals_of(const struct stat_event *event)
{
	double scale = stat_event_scale(event);

	return floor(scale) < scale ? 2 : 0;
}

static void pad_to(struct buffer *text, size_t column)
{
	if (text->count < column)
		buffer_fill(text, ' ', column - text->count);
}

static void end_columns(struct buffer *text)
{
	while (text->count && *array_last(text) == ' ')
		text->count--;
	array_push(text, '\n');
}

static void add_ratio_column(struct buffer *text, const struct ratio *ratio)
{
	static const char *const signs[] = { [RATIO_FINE] = "",
					     [RATIO_COARSE] = " ",
					     [RATIO_PERCENT] = "%",
					     [RATIO_FINE_PERCENT] = " %",
					     [RATIO_OF_METRIC] = "" };
	int decimals = ratio_decimals(ratio);

	buffer_format(text, " # %*.*f%s %s", decimals == 2 ? 7 : 8, decimals, ratio->value,
		      signs[ratio->form], ratio->unit);
}

static void start_columns(struct buffer *text, const struct stat_layout *layout,
			  const struct stat_line *line)
{
	const char *dash = layout->rows == STAT_BY_THREAD ? strrchr(line->label, '-') : NULL;

	if (line->time)
		buffer_format(text, "%*s ", TIME_WIDTH, line->time);
	if (dash)
		buffer_format(text, "%16.*s%-8s ", (int)(dash - line->label), line->label, dash);
	else
		buffer_format(text, "%-*s", stat_row_style(layout->rows).width, line->label);
	if (stat_rows_have_counters(layout->rows))
		buffer_format(text, "%4u ", line->counters);
}

static int metric_width(const struct ratio *ratio)
{
	return (int)size_max(strlen(ratio->unit), LEAST_METRIC_WIDTH);
}

void stat_columns_add_line(struct buffer *text, const struct stat_layout *layout,
			   const struct stat_line *line, int unit_width)
{
	const struct stat_event *event = line->event;
	size_t start = text->count;

	start_columns(text, layout, line);
	if (!event) {
		array_for_each (ratio, &line->ratios)
			buffer_format(text, " %*.*f", metric_width(ratio), ratio_decimals(ratio),
				      ratio->value);
		end_columns(text);
		return;
	}
	if (line->no_value)
		buffer_format(text, "%*s", VALUE_WIDTH, line->no_value);
	else
		buffer_format(text, "%'*.*f", VALUE_WIDTH, decimals_of(event), line->value);
	buffer_format(text, " %-*s %-*s", unit_width, stat_event_unit(event), NAME_WIDTH,
		      event->name);
	if (event->cgroup)
		buffer_format(text, " %s", event->cgroup);

	size_t ratio_column = text->count - start;

	array_for_each (ratio, &line->ratios) {
		if (ratio != line->ratios.items) {
			end_columns(text);
			start = text->count;
			start_columns(text, layout, line);
			pad_to(text, start + ratio_column);
		}
		add_ratio_column(text, ratio);
	}
	pad_to(text, start + ratio_column + RATIO_WIDTH);
	if (line->spread > 0)
		buffer_format(text, "  ( +-%6.2f%% )", line->spread);
	if (line->share < 100)
		buffer_format(text, "  (%.2f%%)", line->share);
	end_columns(text);
}

void stat_columns_add_heading(struct buffer *text, const struct stat_layout *layout,
			      const struct stat_line *line)
{
	const struct row_style style = stat_row_style(layout->rows);

	if (line->time)
		buffer_format(text, "#%*s ", TIME_WIDTH - 1, "time");
	if (layout->rows == STAT_BY_THREAD)
		buffer_format(text, "%20s     ", "comm-pid");
	else
		buffer_format(text, "%-*s", style.width, style.name);
	if (stat_rows_have_counters(layout->rows))
		buffer_add_text(text, "ctrs ");
	if (!layout->only_metrics)
		buffer_format(text, "%*s unit events", VALUE_WIDTH, "counts");
	for (size_t i = 0; layout->only_metrics && i < line->ratios.count; i++)
		buffer_format(text, " %*s", metric_width(&line->ratios.items[i]),
			      line->ratios.items[i].unit);
	end_columns(text);
}

static void add_field(struct buffer *text, const char *name, const char *separator)
{
	csv_add_text(text, name, separator, '_');
	buffer_add_text(text, separator);
}

static void start_fields(struct buffer *text, const struct stat_layout *layout,
			 const struct stat_line *line)
{
	if (line->time)
		buffer_format(text, "%s%s", line->time, layout->separator);
	if (*line->label)
		add_field(text, line->label, layout->separator);
	if (stat_rows_have_counters(layout->rows))
		buffer_format(text, "%u%s", line->counters, layout->separator);
}

static void add_ratio_field(struct buffer *text, const struct ratio *ratio, const char *separator)
{
	if (!isnan(ratio->value))
		buffer_format(text, "%.*f", ratio_decimals(ratio), ratio->value);
	buffer_add_text(text, separator);
}

static void add_count_fields(struct buffer *text, const struct stat_line *line,
			     const char *separator)
{
	const struct stat_event *event = line->event;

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
}

void stat_fields_add_line(struct buffer *text, const struct stat_layout *layout,
			  const struct stat_line *line)
{
	const char *separator = layout->separator;

	start_fields(text, layout, line);
	if (line->event)
		add_count_fields(text, line, separator);
	if (line->event && !line->ratios.count)
		buffer_add_text(text, separator);
	array_for_each (ratio, &line->ratios) {
		if (line->event && ratio != line->ratios.items) {
			buffer_add_text(text, "\n");
			start_fields(text, layout, line);
			for (int empty = 5 + (line->event->cgroup != NULL) + line->has_spread;
			     empty--;)
				buffer_add_text(text, separator);
		}
		add_ratio_field(text, ratio, separator);
		if (line->event)
			csv_add_text(text, ratio->unit, *separator == ' ' ? "\n" : separator, '_');
	}
	buffer_add_text(text, "\n");
}

void stat_fields_add_heading(struct buffer *text, const struct stat_layout *layout,
			     const struct stat_line *line)
{
	if (line->time)
		add_field(text, "time", layout->separator);
	if (layout->rows != STAT_ONE_ROW)
		add_field(text, stat_row_style(layout->rows).name, layout->separator);
	if (stat_rows_have_counters(layout->rows))
		add_field(text, "ctrs", layout->separator);
	array_for_each (ratio, &line->ratios)
		add_field(text, ratio->unit, layout->separator);
	buffer_add_text(text, "\n");
}
