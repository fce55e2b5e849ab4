/* Which rows stat and stat report have. */
#pragma once

#include "analysis/stat/stat_totals.h"
#include "cli/options.h"

struct row_choice {
	enum stat_rows rows;
	int cache_level; /* the highest that will do */
};

extern const struct option_spec row_options[];

/* Names the row of each CPU. `recording` has the topology, and keeps the names. Caches, clusters
 * and nodes are this machine's. */
void stat_rows_label_cpus(struct row_choice choice, struct recording *recording,
			  struct text_list *labels);
