/* The tables of `lock report` and `lock contention`. */
#pragma once

#include "analysis/lock/lock_rows.h"

#include <stdio.h>

struct lock_columns {
	enum lock_measure items[LOCK_MEASURES];
	size_t count;
};

struct lock_layout {
	bool is_report; /* it starts each row with a name */
	enum lock_grouping grouping;
	enum lock_measure order;
	struct lock_columns columns;
	uint64_t most_rows, most_frames; /* 0 for all */
	const char *separator; /* or NULL */
	bool quiet, shows_stacks;
};

/* As -k and -F take them. */
extern const char *const lock_measure_names[LOCK_MEASURES];

void lock_table_print(FILE *out, const struct contention *contention, const struct lock_row *all,
		      const struct lock_layout *layout);
