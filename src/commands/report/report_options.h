/* The flags of `report`. */
#pragma once

#include "commands/common/browsing.h"
#include "commands/common/view_options.h"

struct report_settings {
	struct reading reading;
	struct view_settings view;
	struct interface_choice interface;
	enum choice branches;
	bool branch_history, total_cycles, critical_path;
	bool shows_types, shows_physical, shows_page_sizes; /* by default, with --mem-mode */
	bool shows_threads, lists_counts;
	struct thread_totals thread_totals;
	/* In place of a profile. */
	bool summary, json, lists_accesses;
	bool stats, skips_empty, dumps, tasks, mappings;
};

extern const struct option_spec report_options[];
