/* The metrics that have been asked for: which events they need, and their values. */
#pragma once

#include "analysis/stat/metric_expression.h"
#include "analysis/stat/metric_table.h"
#include "analysis/stat/stat_totals.h"

struct event_range {
	size_t first, count;
};

/* What metrics need of whoever counts. */
struct metric_host {
	void *context;
	/* The value of a FORMULA_FACT, FORMULA_HAS_EVENT or FORMULA_IS_CPU. */
	bool (*answer)(void *context, const struct formula *question, double *value,
		       struct error *error);
	/* One name can be several events, whose counts are added. */
	bool (*count_event)(void *context, const char *name, struct event_range *events,
			    struct error *error);
};

struct metric {
	const struct metric_definition *definition;
	struct formula *formula; /* NULL while it is being prepared */
	const char *unit; /* with its name, as it is shown */
	double scale;
	size_t shown_with; /* that event; SIZE_MAX if it has none */
	bool is_shown; /* and not only a part of another */

	uint64_t evaluation; /* in which it last got its value */
	double value;
};

/* Set `table`, and leave the rest as zeroes. */
struct metrics {
	const struct metric_table *table;
	size_t events_per_cgroup; /* if the events are repeated for each; else 0 */

	ARRAY(struct metric *) all;
	uint64_t evaluations;
	struct arena arena;
};

/* `name` is that of a metric or of a group. */
bool metrics_choose(struct metrics *metrics, const char *name, const struct metric_host *host,
		    struct error *error);

/* Whether it goes beside that event. */
bool metric_is_shown_with(const struct metrics *metrics, const struct metric *metric, size_t event);

/* For the event that it is shown with. NaN if a count is missing. */
double metric_value(struct metrics *metrics, struct metric *metric,
		    const struct stat_totals *totals, size_t row, size_t event);

void metrics_free(struct metrics *metrics);
