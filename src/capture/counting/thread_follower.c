#include "capture/counting/thread_follower.h"

#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	SEARCH_INTERVAL_MS = 10,
	REST_PER_SEARCH = 4, /* so that searching takes at most a fifth of a CPU */
	STOPS_AT_A_TIME = 64,
	SEIZE_TIMEOUT_SECONDS = 10,
	/* A stop that is only looked at keeps its signal if the follower is killed, and a thread
	 * that has ended keeps its name. */
	PEEK = WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL,
};

static void estimate_because(struct thread_follower *follower, const char *why)
{
	if (!*follower->why_estimated.message)
		error_set(&follower->why_estimated, "%.*s", (int)strcspn(why, "\n"), why);
}

static struct followed_thread *find_thread(const struct thread_follower *follower, pid_t tid)
{
	uint32_t row = map_get(&follower->row_by_tid, (uint64_t)tid, 0);

	return row != MAP_ABSENT && follower->threads.items[row].tid == tid
		       ? &follower->threads.items[row]
		       : NULL;
}

static size_t row_of(const struct thread_follower *follower, const struct followed_thread *thread)
{
	return (size_t)(thread - follower->threads.items);
}

/* Returns whether it is still running. */
static bool refresh_name(struct thread_follower *follower, const struct followed_thread *thread)
{
	struct count_owner *owner = &follower->table.owners.items[row_of(follower, thread)];
	struct task_status status;

	if (!tasks_read_status(thread->tid, &status))
		return false;
	snprintf(owner->name, sizeof owner->name, "%s", status.name);
	return !status.is_zombie;
}

static void retire(struct thread_follower *follower, struct followed_thread *thread)
{
	counter_set_read(&thread->counters,
			 count_table_row(&follower->table, row_of(follower, thread)));
	counter_set_close(&thread->counters);
	thread->tid = 0;
}

/* One whose counters cannot be opened is known all the same, and has an empty row. */
static bool add_thread(struct thread_follower *follower, pid_t tid, bool is_traced,
		       struct error *error)
{
	const struct thread_counts_settings *settings = follower->settings;
	struct counter_place place = { tid, -1,
				       .waits_for_exec = settings->target->kind == TARGET_COMMAND &&
							 !follower->threads.count };
	struct followed_thread thread = { .tid = tid, .is_traced = is_traced };
	struct task_status status = { .pid = tid };
	struct count_owner owner = { .tid = tid, .cpu = -1 };

	tasks_read_status(tid, &status);
	owner.pid = status.pid;
	snprintf(owner.name, sizeof owner.name, "%s", status.name);

	bool opened = counter_set_open(&thread.counters, settings->events, settings->target, place,
				       error) ||
		      errno == ESRCH;

	*map_slot(&follower->row_by_tid, (uint64_t)tid, 0) = (uint32_t)follower->threads.count;
	array_push(&follower->threads, thread);
	count_table_add_row(&follower->table, &owner);
	return opened;
}

static long trace(enum __ptrace_request request, pid_t tid, long data)
{
	return ptrace(request, tid, NULL, data);
}

static bool is_traced_here(pid_t tid)
{
	siginfo_t info;

	return waitid(P_PID, (id_t)tid, &info, PEEK) == 0;
}

static bool is_running(pid_t tid)
{
	struct task_status status;

	return tasks_read_status(tid, &status) && !status.is_zombie;
}

static bool seize(struct thread_follower *follower, pid_t tid)
{
	long births = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	bool follows = !follower->settings->no_inherit;
	struct error why;

	/* This waits for an exec in that process, which may be waiting for the follower to reap
	 * threads. Then only the follower's death frees the target. */
	alarm(SEIZE_TIMEOUT_SECONDS);

	bool seized = trace(PTRACE_SEIZE, tid, PTRACE_O_TRACEEXEC | (follows ? births : 0)) == 0;

	error_set(&why, "thread %d cannot be traced (%s)", tid, strerror(errno));
	alarm(0);
	if (seized || is_traced_here(tid))
		return true;
	if (is_running(tid)) {
		follower->polls = true;
		if (follows)
			estimate_because(follower, why.message);
	}
	return false;
}

/* A process is followed if it was named, or if it is new and its parent is followed. */
static bool is_followed(struct thread_follower *follower, pid_t pid, bool is_new)
{
	const struct thread_counts_settings *settings = follower->settings;
	uint32_t *verdict = map_slot(&follower->is_followed_by_pid, (uint64_t)pid, 0);
	struct task_status status;

	if (*verdict == MAP_ABSENT)
		*verdict = pid != getpid() &&
			   (settings->target->kind == TARGET_CPUS || pid == settings->command ||
			    (is_new && tasks_read_status(pid, &status) &&
			     find_thread(follower, status.parent_pid)));
	return *verdict;
}

static void list_threads(struct thread_follower *follower, struct id_list *tids)
{
	const struct thread_counts_settings *settings = follower->settings;
	bool is_first = !follower->is_followed_by_pid.count;
	struct thread_list named = { 0 };
	struct id_list pids = { 0 };

	if (settings->target->kind == TARGET_TASKS)
		target_list_threads(settings->target, &named);
	array_for_each (thread, &named)
		if (thread->pid != getppid())
			array_push(tids, thread->tid);
	if (is_first || follower->polls)
		tasks_list_processes(&pids);
	array_for_each (pid, &pids)
		if (is_followed(follower, *pid, !is_first))
			tasks_list_threads(*pid, tids);
	array_free(&named);
	array_free(&pids);
}

/* Adds the threads that are not yet known. Fails if any of them cannot be counted. */
static bool search(struct thread_follower *follower, struct error *error)
{
	struct id_list tids = { 0 };
	bool counts_all = true;

	list_threads(follower, &tids);
	array_for_each (tid, &tids) {
		if (find_thread(follower, *tid))
			continue;

		bool is_traced = follower->traces && seize(follower, *tid);

		if (is_traced || is_running(*tid))
			counts_all &= add_thread(follower, *tid, is_traced, error);
	}
	array_free(&tids);
	return counts_all;
}

bool thread_follower_attach(struct thread_follower *follower, struct error *error)
{
	const struct thread_counts_settings *settings = follower->settings;
	bool is_wide = settings->target->kind == TARGET_CPUS || settings->target->user;
	size_t known;

	follower->table.event_count = settings->events->recording->events.count;
	follower->traces = !is_wide && !settings->no_ptrace;
	follower->polls = !follower->traces;
	if (!follower->traces && !settings->no_inherit)
		estimate_because(follower,
				 is_wide ? "plumb traces only the processes that it is given"
					 : "tracing is turned off");
	/* A traced thread that starts another is held until the work begins, so this ends. */
	do {
		known = follower->threads.count;
		if (!search(follower, error)) {
			if (!is_wide)
				return false;
			estimate_because(follower, error->message);
		}
	} while (follower->threads.count > known && !follower->polls && !settings->no_inherit);
	/* One that was in the middle of starting another when it was seized is not held. */
	follower->next_search = clock_ns(CLOCK_MONOTONIC) + SEARCH_INTERVAL_MS * NS_PER_MS;
	return true;
}

/* The kernel has ended the main thread without a word, if another made the call. */
static void follow_exec(struct thread_follower *follower, pid_t pid)
{
	unsigned long former = (unsigned long)pid;

	waitpid(pid, NULL,
		WNOHANG | __WALL); /* until then, requests under its new id are refused */
	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);

	struct followed_thread *caller = find_thread(follower, (pid_t)former);
	struct followed_thread *main_thread = find_thread(follower, pid);

	if (!caller || caller == main_thread)
		return;
	if (main_thread)
		retire(follower, main_thread);
	caller->tid = pid;
	*map_slot(&follower->row_by_tid, (uint64_t)pid, 0) = (uint32_t)row_of(follower, caller);
}

static void resume(struct thread_follower *follower, pid_t tid, int status)
{
	int event = status >> 8, signal_number = status & 0xff;
	struct error error;

	if (event == PTRACE_EVENT_EXEC)
		follow_exec(follower, tid);

	struct followed_thread *thread = find_thread(follower, tid);

	if (!thread && !add_thread(follower, tid, true, &error))
		estimate_because(follower, error.message);
	if (thread && event == PTRACE_EVENT_EXEC)
		refresh_name(follower, thread);
	if (event == PTRACE_EVENT_STOP && signal_number != SIGTRAP)
		trace(PTRACE_LISTEN, tid, 0); /* it stays stopped until a SIGCONT */
	else
		trace(PTRACE_CONT, tid, event ? 0 : signal_number);
}

/* Only now does its parent learn that it has ended. */
static void reap(struct thread_follower *follower, pid_t tid)
{
	struct followed_thread *thread = find_thread(follower, tid);

	if (thread) {
		refresh_name(follower, thread);
		retire(follower, thread);
	}
	waitpid(tid, NULL, WNOHANG | __WALL);
}

static bool attend_to_next(struct thread_follower *follower)
{
	siginfo_t info = { 0 };

	if (waitid(P_ALL, 0, &info, PEEK) != 0 || !info.si_pid)
		return false;
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		resume(follower, info.si_pid, info.si_status);
	else
		reap(follower, info.si_pid);
	return true;
}

/* Most threads of a system sleep, and asking a counter is much quicker than asking /proc. */
static bool has_run(struct thread_follower *follower, struct followed_thread *thread)
{
	struct count *row = count_table_row(&follower->table, row_of(follower, thread));
	uint64_t before = thread->time_enabled;

	counter_set_read(&thread->counters, row);
	thread->time_enabled = 0;
	for (size_t i = 0; i < follower->table.event_count; i++)
		thread->time_enabled += row[i].enabled;
	return thread->time_enabled != before;
}

static void search_again(struct thread_follower *follower)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	struct error error;

	array_for_each (thread, &follower->threads)
		if (thread->tid && !thread->is_traced && has_run(follower, thread) &&
		    !refresh_name(follower, thread))
			retire(follower, thread);
	if (!follower->settings->no_inherit && !search(follower, &error))
		estimate_because(follower, error.message);

	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	follower->next_search = follower->polls ? now + SEARCH_INTERVAL_MS * NS_PER_MS +
							  REST_PER_SEARCH * (now - start)
						: 0;
}

int thread_follower_work(struct thread_follower *follower)
{
	int stops = 0;

	while (stops < STOPS_AT_A_TIME && attend_to_next(follower))
		stops++;
	if (follower->next_search && clock_ns(CLOCK_MONOTONIC) >= follower->next_search)
		search_again(follower);
	if (stops == STOPS_AT_A_TIME)
		return 0;
	return follower->next_search ? SEARCH_INTERVAL_MS : -1;
}

const struct count_table *thread_follower_read(struct thread_follower *follower)
{
	array_for_each (thread, &follower->threads)
		counter_set_read(&thread->counters,
				 count_table_row(&follower->table, row_of(follower, thread)));
	array_for_each (thread, &follower->threads)
		if (thread->tid)
			refresh_name(follower, thread);
	return &follower->table;
}
