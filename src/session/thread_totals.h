/* Each thread's count of each event in a recording: from its READ records or, where it has none,
 * from its samples. All zeroes has seen nothing. */
#pragma once

#include "session/stage.h"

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

struct stage thread_totals_stage(struct thread_totals *totals);

struct thread_total thread_totals_get(const struct thread_totals *totals,
				      struct counted_thread thread, const struct event *event);

void thread_totals_free(struct thread_totals *totals);
