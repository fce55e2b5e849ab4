/* The metrics that can be asked for: plumb's own, and those in files of perf's JSON form. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

/* Its texts are safe to print. Those that it lacks are empty. */
struct metric_definition {
	const char *name, *formula;
	const char *scale_unit; /* such as 100% */
	const char *groups; /* with ; between them */
	const char *description;
};

/* An event of the CPU's that such a file defines. */
struct event_definition {
	const char *name;
	const char *pmu, *terms;
};

/* All zeroes is an empty one. */
struct metric_table {
	ARRAY(struct metric_definition) metrics;
	ARRAY(struct event_definition) events;
	struct arena arena;
};

/* Adds the folder's .json files, unless it is NULL, and then plumb's own metrics. */
bool metric_table_load(struct metric_table *table, const char *folder, struct error *error);

/* In any letter case. Each gives NULL if there is none. */
const struct metric_definition *metric_table_find(const struct metric_table *table,
						  const char *name);
const struct event_definition *metric_table_find_event(const struct metric_table *table,
						       const char *name);

bool metric_is_in_group(const struct metric_definition *metric, const char *group);

void metric_table_free(struct metric_table *table);
