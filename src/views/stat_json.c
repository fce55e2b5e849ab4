#include "views/stat_line.h"

#ifdef HAVE_JANSSON

#include <jansson.h>
#include <math.h>

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text)
		json_object_set_new(object, key, json_string(text));
}

static void set_rounded(json_t *object, const char *key, double number, int decimals)
{
	double steps = pow(10, decimals);

	json_object_set_new(object, key, json_real(round(number * steps) / steps));
}

static json_t *start_object(const struct stat_line *line)
{
	json_t *object = allocated(json_object());

	if (line->time)
		json_object_set_new(object, "interval", json_real(strtod(line->time, NULL)));
	if (line->cpu >= 0)
		json_object_set_new(object, "cpu", json_sprintf("%d", line->cpu));
	set_text(object, "thread", line->thread);
	return object;
}

static void finish_object(FILE *out, json_t *object, const struct stat_line *line,
			  const struct ratio *ratio)
{
	set_rounded(object, "metric-value", ratio->value, 6);
	set_text(object, "metric-unit", ratio->unit ? ratio->unit : "");
	set_text(object, "estimate", line->why_estimated);
	json_dumpf(object, out, JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(object);
}

void stat_line_print_json(FILE *out, const struct stat_line *line)
{
	json_t *object = start_object(line);

	json_object_set_new(object, "counter-value",
			    line->no_value ? json_string(line->no_value)
					   : json_sprintf("%f", line->value));
	set_text(object, "unit", stat_event_unit(line->event));
	set_text(object, "event", line->event->name);
	set_text(object, "cgroup", line->event->cgroup);
	if (line->has_spread)
		set_rounded(object, "variance", line->spread, 2);
	json_object_set_new(object, "event-runtime", json_integer(llround(line->running_ns)));
	set_rounded(object, "pcnt-running", line->share, 2);
	finish_object(out, object, line, &line->ratio);
	if (line->second_ratio.unit)
		finish_object(out, start_object(line), line, &line->second_ratio);
}

#else

void stat_line_print_json(FILE *out, const struct stat_line *line)
{
	(void)out;
	(void)line;
}

#endif
