/* System calls added up for each thread. All zeroes has none. */
#pragma once

#include "analysis/syscall/traced_syscall.h"
#include "base/statistics.h"

struct error_total {
	int number;
	uint64_t count;
};

struct syscall_total {
	uint32_t thread; /* an index into the totals' */
	const struct syscall_type *type;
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
	uint64_t major_faults, minor_faults, run_time;
};

struct syscall_totals {
	bool merges_threads;
	ARRAY(struct calling_thread) threads;
	ARRAY(uint32_t) order; /* of those, once it is sorted */
	ARRAY(struct syscall_total) rows;
	uint64_t events; /* entries and exits */
	struct map thread_by_ids, row_by_key;
};

/* Counts an event that is no call. The result lasts until the next is added. */
struct calling_thread *syscall_totals_add_event(struct syscall_totals *totals, int32_t pid,
						int32_t tid, const char *comm);

/* As in perf and strace, a call counts when it returns. */
void syscall_totals_add(struct syscall_totals *totals, const struct traced_syscall *traced);

/* Puts the rows in perf's order: the busiest thread last, and each one's costliest call first.
 * Nothing more can be added. */
void syscall_totals_sort(struct syscall_totals *totals);

void syscall_totals_free(struct syscall_totals *totals);
