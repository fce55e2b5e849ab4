/* Each thread's own counts: of those that have ended, and of those that are still running.
 *
 * Inherited counters cannot be read one by one, so each thread gets counters of its own, while
 * ptrace holds it at its birth. A separate process does that, so the target waits for nothing that
 * the caller does, also if the caller is stopped or killed. */
#pragma once

#include "capture/events/event_list.h"
#include "capture/target/target.h"
#include "perfdata/count_table.h"

struct thread_counts_settings {
	const struct event_list *events; /* what they say about sampling is ignored */
	struct target *target;
	pid_t command; /* for TARGET_COMMAND: a workload that has yet to be started */
	bool no_inherit; /* leave out the threads and processes that start later */
	bool no_ptrace;
};

struct thread_counts;

/* Counting starts now or, for a command, when that execs. */
struct thread_counts *thread_counts_start(const struct thread_counts_settings *settings,
					  struct error *error);

/* Replaces `table` with the counts so far. Threads keep their rows from one call to the next. */
bool thread_counts_read(struct thread_counts *counts, struct count_table *table,
			struct error *error);

/* NULL if the counts were true when last read. Otherwise this says why threads could only be looked
 * for now and then, which misses the start of each, and short ones altogether. */
const char *thread_counts_why_estimated(const struct thread_counts *counts);

/* Lets go of the target. Accepts NULL. */
void thread_counts_end(struct thread_counts *counts);
