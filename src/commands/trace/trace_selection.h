/* What trace's -e and --filter choose. */
#pragma once

#include "commands/trace/trace_options.h"

/* System calls go to `calls`. Other events go to `events` or, if that is NULL, to the patterns of
 * the log, and are looked for in `recording`. */
bool trace_select(struct trace_settings *settings, struct syscall_table *calls,
		  struct event_list *events, const struct recording *recording,
		  struct error *error);
