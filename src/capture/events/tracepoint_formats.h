/* The formats of the tracepoints that are being recorded. */
#pragma once

#include "capture/events/event_list.h"

/* Gives `stored` the tracing data for the list's tracepoints and uprobes, if it has any. */
bool tracepoint_formats_collect(const struct event_list *list, struct recording *stored,
				struct error *error);
