#include "base/text.h"
#include "views/stat/stat_line.h"
#include "views/text/json.h"

#include <math.h>

static void add_number(struct json *json, const char *key, double number, int decimals,
		       bool as_text)
{
	char *text = format_string("%.*f", decimals, number);

	(as_text ? json_add_text : json_add_literal)(json, key, text);
	free(text);
}

static struct json begin_line(struct buffer *out, const struct stat_layout *layout,
			      const struct stat_line *line)
{
	struct json json = { out, .layout = JSON_AS_PERF_STAT };
	bool is_cpu = text_starts_with(line->label, "CPU") && layout->rows == STAT_BY_CPU;
	enum stat_rows rows = layout->rows == STAT_BY_CPU && !is_cpu ? STAT_BY_CORE : layout->rows;

	json_begin_object(&json, NULL);
	if (line->time)
		json_add_literal(&json, "interval", line->time);
	if (*line->label)
		json_add_text(&json, stat_row_style(rows).name,
			      line->label + (is_cpu ? strlen("CPU") : 0));
	if (stat_rows_have_counters(layout->rows))
		json_add_count(&json, "counters", line->counters);
	return json;
}

static void end_line(struct json *json)
{
	json_end_object(json);
	buffer_add_text(json->out, "\n");
}

static void add_count(struct json *json, const struct stat_line *line)
{
	if (line->no_value)
		json_add_text(json, "counter-value", line->no_value);
	else
		add_number(json, "counter-value", line->value, 6, true);
	json_add_text(json, "unit", stat_event_unit(line->event));
	json_add_text(json, "event", line->event->name);
	if (line->event->cgroup)
		json_add_text(json, "cgroup", line->event->cgroup);
	if (line->has_spread)
		add_number(json, "variance", line->spread, 2, false);
	add_number(json, "event-runtime", line->running_ns, 0, false);
	add_number(json, "pcnt-running", line->share, 2, false);
}

void stat_json_add_line(struct buffer *out, const struct stat_layout *layout,
			const struct stat_line *line)
{
	struct json json = begin_line(out, layout, line);

	if (line->event)
		add_count(&json, line);
	array_for_each (ratio, &line->ratios) {
		if (!line->event && isnan(ratio->value))
			json_add_text(&json, ratio->unit, "none");
		else if (!line->event)
			add_number(&json, ratio->unit, ratio->value, ratio_decimals(ratio), true);
		if (!line->event)
			continue;
		if (ratio != line->ratios.items) {
			end_line(&json);
			json = begin_line(out, layout, line);
		}
		add_number(&json, "metric-value", ratio->value, 6, true);
		json_add_text(&json, "metric-unit", ratio->unit);
	}
	end_line(&json);
}
