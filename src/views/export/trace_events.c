#include "views/export/trace_events.h"

#include <inttypes.h>
#include <stdio.h>

void trace_events_begin(struct json *json, const char *unit)
{
	json_begin_object(json, NULL);
	json_add_text(json, "displayTimeUnit", unit);
	json_begin_list(json, "traceEvents");
}

void trace_events_end(struct json *json)
{
	json_end_list(json);
	json_end_object(json);
	buffer_add_text(json->out, "\n");
}

void trace_event_add_time(struct json *json, const char *key, uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
	json_add_literal(json, key, text);
}

void trace_event_begin(struct json *json, const char *phase, const char *name, int32_t pid,
		       int32_t tid)
{
	json_begin_object(json, NULL);
	json_add_text(json, "ph", phase);
	json_add_text(json, "name", name);
	json_add_integer(json, "pid", pid);
	json_add_integer(json, "tid", tid);
}

void trace_events_add_name(struct json *json, const char *of, int32_t pid, int32_t tid,
			   const char *name)
{
	trace_event_begin(json, "M", of, pid, tid);
	json_begin_object(json, "args");
	json_add_text(json, "name", name);
	json_end_object(json);
	json_end_object(json);
}
