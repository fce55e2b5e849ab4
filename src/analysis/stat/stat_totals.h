/* What stat shows: counts scaled and added up, averaged over runs, and set against each other. */
#pragma once

#include "base/interner.h"
#include "base/statistics.h"
#include "perfdata/count_table.h"
#include "perfdata/recording.h"

struct stat_event {
	const char *name;
	const struct perf_event_attr *attr;
	const char *unit; /* of a count times `scale`, or NULL */
	double scale; /* or 0 */
	const char *cgroup; /* or NULL */
	bool is_per_core; /* each of a core's CPUs has the count of them all */
	bool joins_previous; /* so its counts are added to that one's */
};

enum stat_rows {
	STAT_ONE_ROW,
	STAT_BY_THREAD,
	STAT_BY_CPU,
	STAT_BY_CORE,
	STAT_BY_CACHE,
	STAT_BY_CLUSTER,
	STAT_BY_DIE,
	STAT_BY_SOCKET,
	STAT_BY_NODE,
};

struct stat_row {
	const char *label; /* such as CPU3, S0-D0-C1 or make-123; safe to print */
	int cpu; /* its first, or -1 */
};

struct stat_cell {
	enum count_state state;
	unsigned counters; /* that were added up */
	struct series value; /* of the runs in which it was counted */
	struct series enabled, running;
};

/* Set those above the gap, and leave the rest as zeroes. */
struct stat_totals {
	const struct stat_event *events;
	size_t event_count;
	enum stat_rows grouping;
	struct text_list
		cpu_labels; /* by number: of its row from STAT_BY_CORE on, else of its core */
	bool is_unscaled;

	ARRAY(struct stat_row) rows;
	struct interner labels; /* numbered like those, unless they are threads' */
	ARRAY(struct stat_cell) cells;
	struct series elapsed; /* in ns */
	ARRAY(double) elapsed_by_run;
};

/* All runs have the same rows. */
void stat_totals_add_run(struct stat_totals *totals, const struct count_table *table,
			 uint64_t elapsed_ns);

static inline const struct stat_cell *stat_totals_cell(const struct stat_totals *totals, size_t row,
						       size_t event)
{
	return &totals->cells.items[row * totals->event_count + event];
}

/* Forgets all runs. */
void stat_totals_clear(struct stat_totals *totals);

/* The percentage of the time for which it had the hardware. */
double stat_cell_share(const struct stat_cell *cell);

/* A count of 1 in the event's unit, and that unit or "". */
double stat_event_scale(const struct stat_event *event);
const char *stat_event_unit(const struct stat_event *event);

bool stat_event_is_clock(const struct stat_event *event);
