/* Stops a running thread for one look.
 *
 * It is traced only from the request to the release. So at all other times its signals, its job
 * control, its own debugger and the privileges of what it runs are as they would be without us. */
#pragma once

#include "capture/host/tasks.h"

/* Whether this process may stop that one. If not, `error` has the cause and the remedy. */
bool thread_stop_is_allowed(pid_t pid, struct error *error);

/* The stop comes when the thread next has a CPU. Fails if it is traced already, or is not ours to
 * trace. */
bool thread_stop_request(pid_t tid);

struct thread_stop {
	pid_t tid;
	bool has_ended; /* instead. That is also how any child of this process is heard of */
	bool follows_exec;
	int signal; /* that it was about to get, or 0 */
};

/* Never waits. It gives the same one again until that has been released, or reaped. */
bool thread_stop_next(struct thread_stop *stop);

/* Gives it its registers and its thread pointer. */
bool thread_stop_read(struct waiting_thread *thread);

void thread_stop_release(const struct thread_stop *stop);
