/* Counts of events: a row for each thread or CPU, and a column for each event. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Of several counts added up, the sum has the greatest. */
enum count_state {
	COUNT_ELSEWHERE, /* the event's PMU is not on this CPU */
	COUNT_UNSUPPORTED,
	COUNT_OPENED,
};

struct count {
	uint64_t value;
	uint64_t enabled, running; /* in ns. They differ when events take turns on the hardware */
	enum count_state state;
};

/* What does not apply is -1, or empty. */
struct count_owner {
	int32_t pid, tid, cpu;
	char name[64]; /* a thread's, as it chose it: not safe to print */
};

/* Set `event_count`, and leave the rest as zeroes. */
struct count_table {
	size_t event_count;
	ARRAY(struct count_owner) owners;
	ARRAY(struct count) counts;
};

static inline struct count *count_table_row(const struct count_table *table, size_t row)
{
	return table->counts.items + row * table->event_count;
}

/* Returns the new row's counts, which are zeroes. */
struct count *count_table_add_row(struct count_table *table, const struct count_owner *owner);

void count_table_copy(struct count_table *copy, const struct count_table *table);

/* Gives `since` what has been counted between the other two, and then brings `earlier` up to `now`.
 * The earlier one's rows are the first of those now. */
void count_table_advance(struct count_table *since, struct count_table *earlier,
			 const struct count_table *now);

/* Adds the counts of the events that `is_on` has, or of all if that is NULL. The sum's rows are the
 * first of the table's, and it gets the rest. */
void count_table_add(struct count_table *sum, const struct count_table *table, const bool *is_on);

/* What the count would be if the event had never had to wait for its turn. */
double count_scaled(const struct count *count);

void count_table_free(struct count_table *table);
