/* Chooses among the waits for locks, and adds them up into rows. */
#pragma once

#include "analysis/lock/contention.h"

enum lock_measure {
	LOCK_ACQUIRED,
	LOCK_CONTENDED,
	LOCK_AVERAGE,
	LOCK_TOTAL,
	LOCK_LONGEST,
	LOCK_SHORTEST,
	LOCK_MEASURES,
};

uint64_t lock_measure_of(const struct lock_totals *totals, enum lock_measure measure);

enum lock_grouping { BY_CALLER, BY_LOCK, BY_NAME, BY_THREAD, BY_WAITER_STACK, BY_RELEASER_STACK };

/* An empty list takes all. */
struct lock_choice {
	bool of_futexes; /* or of the kernel's locks */
	struct text_list types, locks, functions;
};

struct lock_row {
	const struct contention_key *first;
	struct lock_totals totals;
	ARRAY(uint32_t) members; /* the numbers of its keys */
};

struct lock_rows {
	struct lock_row *items;
	size_t count, capacity;
};

/* One row of all that are chosen. The session has been symbolized. */
struct lock_row lock_row_of_all(const struct contention *contention,
				const struct lock_choice *choice);

/* The largest comes first. */
struct lock_rows lock_row_split(const struct contention *contention, const struct lock_row *whole,
				enum lock_grouping grouping, enum lock_measure order);

void lock_rows_free(struct lock_rows *rows);
