/* Counts a list's events on a target. */
#pragma once

#include "capture/counting/thread_counts.h"

struct counting;

/* Counting starts now or, for a command, when that execs. There is a row for each thread if
 * `per_thread` is set. Otherwise there is one for each CPU, or for each thread that was there at
 * the start, with all that it has started. What `settings` points to must outlast the result. */
struct counting *counting_start(const struct thread_counts_settings *settings, bool per_thread,
				const struct notices *notices, struct error *error);

/* What has been counted since the last call, until the next. The first call counts from the start.
 */
struct count_table *counting_take(struct counting *counting, struct error *error);

/* As thread_counts_why_estimated. */
const char *counting_why_estimated(const struct counting *counting);

/* Accepts NULL. */
void counting_end(struct counting *counting);
