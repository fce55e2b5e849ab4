#include "views/stat/stat_line.h"
#include "views/text/json.h"

#include <math.h>

static void add_text_if_any(struct json *json, const char *key, const char *text)
{
	if (text)
		json_add_text(json, key, text);
}

static void add_rounded(struct json *json, const char *key, double number, int decimals)
{
	double steps = pow(10, decimals);

	json_add_real(json, key, round(number * steps) / steps);
}

static struct json begin_line(struct buffer *out, const struct stat_line *line)
{
	struct json json = { out, .layout = JSON_ON_ONE_LINE };
	char cpu[16];

	json_begin_object(&json, NULL);
	if (line->time)
		json_add_real(&json, "interval", strtod(line->time, NULL));
	snprintf(cpu, sizeof cpu, "%d", line->cpu);
	add_text_if_any(&json, "cpu", line->cpu >= 0 ? cpu : NULL);
	add_text_if_any(&json, "thread", line->thread);
	return json;
}

static void end_line(struct json *json, const struct stat_line *line, const struct ratio *ratio)
{
	add_rounded(json, "metric-value", ratio->value, 6);
	json_add_text(json, "metric-unit", ratio->unit ? ratio->unit : "");
	add_text_if_any(json, "estimate", line->why_estimated);
	json_end_object(json);
	buffer_add_text(json->out, "\n");
}

void stat_line_print_json(FILE *out, const struct stat_line *line)
{
	struct buffer text = { 0 };
	struct json json = begin_line(&text, line);
	char *value = format_string("%f", line->value);

	json_add_text(&json, "counter-value", line->no_value ? line->no_value : value);
	add_text_if_any(&json, "unit", stat_event_unit(line->event));
	json_add_text(&json, "event", line->event->name);
	add_text_if_any(&json, "cgroup", line->event->cgroup);
	if (line->has_spread)
		add_rounded(&json, "variance", line->spread, 2);
	json_add_integer(&json, "event-runtime", llround(line->running_ns));
	add_rounded(&json, "pcnt-running", line->share, 2);
	end_line(&json, line, &line->ratio);
	if (line->second_ratio.unit) {
		json = begin_line(&text, line);
		end_line(&json, line, &line->second_ratio);
	}
	fputs(buffer_text(&text), out);
	array_free(&text);
	free(value);
}
