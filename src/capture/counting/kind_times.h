/* On a hybrid CPU, the kernel counts a task's event as enabled while the task is on another kind of
 * core, just as if the event were waiting for its turn. This takes that time out again, so that
 * only true waiting is scaled up. */
#pragma once

#include "capture/events/event_list.h"
#include "perfdata/count_table.h"

/* All zeroes changes nothing. */
struct kind_times {
	const struct event_list *events;
	/* For events that are counted on one kind alone, cycles on the others time those. */
	ARRAY(struct kind_timer) timers;
};

/* `model` says how the task's counters start. */
void kind_times_open(struct kind_times *times, const struct event_list *events,
		     const struct perf_event_attr *model, pid_t tid);

void kind_times_correct(const struct kind_times *times, struct count *row);

void kind_times_close(struct kind_times *times);
