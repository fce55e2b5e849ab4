/* System calls added up for each thread. All zeroes has none. */
#pragma once

#include "base/statistics.h"
#include "profile/traced_call.h"

struct error_total {
	int number;
	uint64_t count;
};

struct call_total {
	uint32_t thread; /* an index into the totals' */
	const struct call_type *type;
	int64_t number;
	uint64_t calls, errors;
	ARRAY(struct error_total) by_error;
	/* Of those whose entry was seen, in nanoseconds. */
	uint64_t time, shortest, longest;
	struct series durations;
};

struct calling_thread {
	const char *comm; /* at its latest call */
	int32_t tid;
	uint64_t events;
};

struct call_totals {
	ARRAY(struct calling_thread) threads;
	ARRAY(struct call_total) rows;
	uint64_t events; /* entries and exits */
	struct map thread_by_ids, row_by_key;
};

/* As in perf and strace, a call counts when it returns. */
void call_totals_add(struct call_totals *totals, const struct traced_call *traced);

/* Puts the rows in perf's order: the busiest thread last, and each one's costliest call first.
 * Nothing more can be added. */
void call_totals_sort(struct call_totals *totals);

void call_totals_free(struct call_totals *totals);
