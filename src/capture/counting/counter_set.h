/* A counter for each of a list's events, on one thread or one CPU. */
#pragma once

#include "capture/counting/kind_times.h"
#include "capture/target/target.h"
#include "perfdata/count_table.h"

struct counter_place {
	pid_t tid; /* or -1 */
	int cpu; /* or -1 */
	bool inherits; /* it also counts all that the thread starts */
	bool waits_for_exec;
};

/* All zeroes is a closed one. */
struct counter_set {
	struct id_list fds; /* numbered like the events; negative for those that are not counted */
	struct id_list guards; /* from event_open_against_swapping */
	struct kind_times kind_times;
};

/* Limits to user space the events that may not be counted in the kernel, and renames them. */
bool counter_set_settle_events(struct event_list *events, const struct target *target,
			       struct error *error);

/* Starts to count, whatever the events say about sampling. An event that the machine lacks is no
 * failure. On failure the set is closed, and errno is ESRCH if the thread has ended. */
bool counter_set_open(struct counter_set *set, const struct event_list *events,
		      const struct target *target, struct counter_place place, struct error *error);

/* Fills in a row with the counts so far. Leaves it as it is if the set is closed. */
void counter_set_read(const struct counter_set *set, struct count *row);

void counter_set_close(struct counter_set *set);
