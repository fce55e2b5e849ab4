/* The flags of `trace`. */
#pragma once

#include "capture/sampling.h"
#include "commands/options.h"
#include "views/call_log.h"

/* An -e or a --filter, whose order matters. */
struct trace_selector {
	const char *text;
	bool is_filter;
};

struct trace_settings {
	struct call_log_settings log;
	ARRAY(struct trace_selector) selectors;
	const char *output; /* NULL for standard error */
	struct stack_choice stacks;
	uint64_t max_stack;
	size_t ring_size;
	bool no_inherit, verbose;
	bool shows_calls; /* from trace_select, or --syscalls */
};

extern const struct option_spec trace_options[];

/* Applies the selectors: system calls go to `calls`, and other events to `events` or, if that is
 * NULL, to the patterns of the log. */
bool trace_select(struct trace_settings *settings, struct call_table *calls,
		  struct event_list *events, struct error *error);

void trace_settings_free(struct trace_settings *settings);
