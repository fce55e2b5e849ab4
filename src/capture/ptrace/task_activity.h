/* What /proc says of threads that are looked at hundreds of times a second. */
#pragma once

#include "capture/host/tasks.h"

/* While a thread stays on a CPU, the first lags by up to a tick of the scheduler's. */
struct run_times {
	uint64_t running, queued; /* in nanoseconds */
	uint64_t turns;
};

/* A descriptor for run_times_read, or -1. */
int run_times_open(pid_t tid);

/* Fails once the thread has gone. */
bool run_times_read(int fd, struct run_times *times);

struct task_activity {
	char state; /* as ps shows it */
	uint64_t name_mark; /* changes with its name */
	uint64_t code_size; /* of its process's executable mappings */
};

bool task_activity_read(pid_t tid, struct buffer *room, struct task_activity *activity);

struct stopped_task {
	uint64_t pending, blocked, caught; /* signals, with bit 0 for signal 1 */
	uint64_t descriptor_limit; /* all that are open are below it */
};

struct stopped_task stopped_task_read(pid_t tid);

/* Finds the threads and processes that have been started. All zeroes has found none. */
struct new_tasks {
	pid_t latest, before; /* of the ids that the kernel has given out */
};

/* Replaces `tids` with ids that may be new, from the oldest: at first, all that there are. Some are
 * nobody's, and some come twice. */
void new_tasks_list(struct new_tasks *search, struct id_list *tids);
