/* The flags of `trace`. */
#pragma once

#include "capture/sampling/sampling.h"
#include "cli/options.h"
#include "views/syscall/syscall_log.h"

/* An -e or a --filter, whose order matters. */
struct trace_selector {
	const char *text;
	bool is_filter;
};

struct fault_choice {
	bool major, minor;
};

struct trace_settings {
	struct syscall_log_settings log;
	ARRAY(struct trace_selector) selectors;
	const char *output; /* NULL for standard error */
	struct stack_choice stacks;
	uint64_t max_stack;
	size_t ring_size;
	bool no_inherit, verbose;
	bool with_kernel_frames;
	struct fault_choice faults;
	bool shows_calls; /* from trace_select, or --syscalls */
};

extern const struct option_spec trace_options[];

void trace_settings_free(struct trace_settings *settings);
