/* The Trace Event Format, which Perfetto, Chrome and the Firefox Profiler open. */
#pragma once

#include "views/text/json.h"

void trace_events_begin(struct json *json, const char *unit);
void trace_events_end(struct json *json);

/* Leaves its object open. */
void trace_event_begin(struct json *json, const char *phase, const char *name, int32_t pid,
		       int32_t tid);
void trace_event_add_time(struct json *json, const char *key, uint64_t ns);

/* `of` is process_name or thread_name. */
void trace_events_add_name(struct json *json, const char *of, int32_t pid, int32_t tid,
			   const char *name);
