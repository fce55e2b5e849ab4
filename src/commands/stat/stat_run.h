/* One run of stat: from opening the counters until the command or the target ends. */
#pragma once

#include "base/draft.h"
#include "capture/target/workload.h"
#include "commands/stat/stat_options.h"
#include "perfdata/write/writer.h"

/* What lasts from one run to the next. */
struct stat_job {
	struct stat_settings *settings;
	struct surroundings surroundings;
	int signals;
	struct draft file; /* all zeroes unless `out` is one */
	FILE *out;
	struct writer *writer; /* for stat record, or NULL */

	struct stat_totals totals;
	struct stat_circumstances circumstances;
	struct error why_estimated;
	int exit_status; /* the command's */
	bool was_interrupted;
	int ending_signal; /* one that no command was there to act on */
};

/* Adds the run to the totals. With -I it prints its intervals, and adds it only for a summary. */
bool stat_run(struct stat_job *job, struct error *error);

bool stat_job_flush(struct stat_job *job, struct error *error);
