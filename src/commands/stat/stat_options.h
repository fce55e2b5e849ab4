/* What stat is asked to do. */
#pragma once

#include "capture/events/event_list.h"
#include "capture/target/target.h"
#include "cli/options.h"
#include "views/stat/stat_text.h"

struct stat_settings {
	struct recording recording;
	struct event_list events;
	struct target target;
	struct stat_layout layout;
	char **command; /* or NULL */

	uint64_t runs; /* 0 for no end */
	uint64_t interval_ms, interval_count, timeout_ms;
	unsigned detail;
	bool per_cpu, per_thread;
	bool no_events, no_inherit, no_ptrace, scales, groups_digits;
	const char *before, *after; /* shell commands around each run */
	const char *output;
	bool appends;
	int log_fd;
};

extern const struct option_spec stat_options[];

/* Checks that the flags go together, adds the events that they stand for, and settles the target.
 */
bool stat_settings_settle(struct stat_settings *settings, struct error *error);
