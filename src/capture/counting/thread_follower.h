/* The process behind thread_counts.h. It gives each of a target's threads counters of its own, and
 * holds on to everything until it exits. */
#pragma once

#include "capture/counting/counter_set.h"
#include "capture/counting/thread_counts.h"

struct followed_thread {
	/* 0 once it has ended. An exec gives it the main thread's, while its row keeps the old one.
	 */
	pid_t tid;
	bool is_traced;
	struct counter_set counters;
	uint64_t time_enabled; /* of all its counters, at the last search */
};

/* Set `settings`, and leave the rest as zeroes. */
struct thread_follower {
	const struct thread_counts_settings *settings;
	struct error why_estimated; /* empty while the counts are true */

	struct count_table table;
	ARRAY(struct followed_thread) threads; /* numbered like the rows */
	struct map row_by_tid; /* the latest to have had it */
	struct map is_followed_by_pid; /* of all processes that have been seen */
	bool traces;
	bool polls; /* some thread is not traced, so what it starts has to be looked for */
	uint64_t next_search; /* by CLOCK_MONOTONIC, or 0 for never */
};

bool thread_follower_attach(struct thread_follower *follower, struct error *error);

/* Attends to the threads that wait. Call it again at a SIGCHLD, or after the number of milliseconds
 * that it returns, unless that is -1. */
int thread_follower_work(struct thread_follower *follower);

const struct count_table *thread_follower_read(struct thread_follower *follower);
