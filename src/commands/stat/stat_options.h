/* What stat is asked to do. */
#pragma once

#include "capture/events/event_list.h"
#include "capture/target/target.h"
#include "commands/stat/stat_rows.h"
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
	struct row_choice row_choice;
	struct text_list metric_names, cgroup_patterns;
	const char *metrics_folder;
	struct metric_table metric_table;
	struct metrics metrics;
	uint64_t topdown_level;
	bool topdown, transactions;
	bool merges_kinds, has_summary, syncs, quiet, verbose;
	bool is_recorded; /* to `output` */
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

void stat_settings_free(struct stat_settings *settings);
