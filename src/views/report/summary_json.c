#include "base/statistics.h"
#include "views/doctor/finding_text.h"
#include "views/report/summary_text.h"

#include <math.h>

static void add_share(struct json *json, const char *key, uint64_t part, uint64_t whole)
{
	json_add_real(json, key, round(100 * percent_of(part, whole)) / 100);
}

static void add_weight(struct json *json, struct weight weight, uint64_t whole)
{
	add_share(json, "percent", weight.period, whole);
	json_add_count(json, "period", weight.period);
	json_add_count(json, "samples", weight.samples);
}

static void add_spots(struct json *json, const char *key, const struct hot_spots *spots,
		      uint64_t whole)
{
	json_begin_list(json, key);
	array_for_each (spot, spots) {
		json_begin_object(json, NULL);
		json_add_text(json, "function", spot->function);
		json_add_text(json, "binary", spot->binary);
		json_add_truth(json, "inlined", spot->is_inlined);
		if (spot->file) {
			json_add_text(json, "file", spot->file);
			json_add_count(json, "line", spot->line);
		}
		if (spot->cause)
			json_add_text(json, "cause", spot->cause);
		add_weight(json, spot->self, whole);
		if (!spot->file && !spot->cause)
			add_share(json, "total_percent", spot->total, whole);
		json_end_object(json);
	}
	json_end_list(json);
}

static void add_path(struct json *json, const struct hot_path *path, uint64_t whole)
{
	json_begin_object(json, NULL);
	add_weight(json, path->weight, whole);
	json_add_truth(json, "whole", path->is_whole);
	json_begin_list(json, "frames");
	for (size_t i = 0; i < path->length; i++) {
		json_begin_object(json, NULL);
		json_add_text(json, "function", path->frames[i].function);
		json_add_truth(json, "inlined", path->frames[i].is_inlined);
		json_add_count(json, "repeats", size_max(path->frames[i].repeats, 1));
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

static void add_event(struct json *json, const struct event_summary *event)
{
	json_begin_object(json, NULL);
	json_add_text(json, "event", event->name);
	json_add_text(json, "unit", event->counts_nanoseconds ? "nanoseconds" : "events");
	json_add_count(json, "period", event->total.period);
	json_add_count(json, "samples", event->total.samples);
	add_spots(json, "functions", &event->functions, event->total.period);
	add_spots(json, "lines", &event->lines, event->total.period);
	json_begin_list(json, "paths");
	array_for_each (path, &event->paths)
		add_path(json, path, event->total.period);
	json_end_list(json);
	json_end_object(json);
}

void summary_json_add(struct buffer *out, const struct summary *summary)
{
	struct json json = { out, .layout = JSON_INDENTED };

	json_begin_object(&json, NULL);
	json_begin_list(&json, "events");
	array_for_each (event, &summary->events)
		add_event(&json, event);
	json_end_list(&json);
	json_add_count(&json, "waited", summary->waited);
	add_spots(&json, "waits", &summary->waits, summary->waited);
	findings_json_add(&json, &summary->findings);
	json_end_object(&json);
	buffer_add_text(out, "\n");
}
