/* Each thread's count of each event in a recording: from its READ records or, where it has none,
 * from its samples. All zeroes has seen nothing. */
#pragma once

#include "perfdata/sample.h"

struct thread_total {
	uint64_t value;
	bool is_estimate; /* the sum of the samples' periods */
};

struct counted_thread {
	int32_t pid, tid;
};

struct thread_totals {
	ARRAY(struct counted_thread) threads;
	struct map is_listed; /* by pid and tid */
	ARRAY(struct thread_total) cells;
	struct map cell_by_thread_and_event;
	bool has_records;
};

void thread_totals_add_sample(struct thread_totals *totals, const struct sample *sample);

/* Takes any other record. Fails if it is a READ record that is too short. */
bool thread_totals_add_record(struct thread_totals *totals, const struct recording *recording,
			      const struct record *record);

struct thread_total thread_totals_get(const struct thread_totals *totals,
				      struct counted_thread thread, const struct event *event);

void thread_totals_free(struct thread_totals *totals);
