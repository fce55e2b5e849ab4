#include "commands/stat/stat_run.h"

#include "base/clock.h"
#include "capture/counting/counting.h"
#include "capture/target/signals.h"
#include "cli/terminal.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>

enum { TARGET_CHECK_MS = 20, GRACE_MS = 1000 };

#define NEVER UINT64_MAX

struct run {
	struct stat_job *job;
	struct workload workload;
	struct counting *counting;
	uint64_t started, taken; /* when counting began, and when counts were last taken */
	uint64_t intervals;
	bool ended_command;
};

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void sleep_until(const struct stat_job *job, uint64_t deadline)
{
	uint64_t time = now(), left = deadline > time ? deadline - time : 0;
	struct timespec timeout = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };

	ppoll(&(struct pollfd){ job->signals, POLLIN, 0 }, 1, deadline == NEVER ? NULL : &timeout,
	      NULL);
}

/* Ctrl-C reaches the command too, and it is for that to decide whether it ends. */
static bool is_over(struct run *run)
{
	struct stat_job *job = run->job;
	int signal_number = signals_take(job->signals);
	bool has_command = job->settings->command;

	job->was_interrupted |= signal_number != 0;
	if (signal_number && (signal_number != SIGINT || !has_command))
		job->ending_signal = signal_number;
	return job->ending_signal || (has_command && workload_has_ended(&run->workload)) ||
	       target_has_ended(&job->settings->target);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Returns false if the run is over by then. */
static bool lasts_until(struct run *run, uint64_t deadline)
{
	bool is_attached = run->job->settings->target.kind == TARGET_TASKS;

	while (!is_over(run)) {
		if (now() >= deadline)
			return true;
		sleep_until(run->job,
			    earlier(deadline,
				    is_attached ? now() + TARGET_CHECK_MS * NS_PER_MS : NEVER));
	}
	return false;
}

bool stat_job_flush(struct stat_job *job, struct error *error)
{
	return (fflush(job->out) == 0 && !ferror(job->out)) ||
	       fail(error, "cannot write the counts: %s", strerror(errno));
}

static uint64_t ns_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static struct count measured_time(const struct run *run, enum event_tool tool, uint64_t elapsed)
{
	const struct rusage *usage = &run->workload.usage;

	if (tool == TOOL_DURATION_TIME)
		return (struct count){ elapsed, elapsed, elapsed, COUNT_OPENED };
	if (!run->job->settings->command || run->workload.pid) /* known only once it has ended */
		return (struct count){ .state = COUNT_OPENED };
	return (struct count){ ns_of(tool == TOOL_USER_TIME ? usage->ru_utime : usage->ru_stime),
			       elapsed, elapsed, COUNT_OPENED };
}

/* Events such as duration_time are the whole run's, and go in the first row. */
static void fill_in_times(const struct run *run, struct count_table *table, uint64_t elapsed)
{
	for (size_t event = 0; event < table->event_count; event++) {
		enum event_tool tool = run->job->settings->events.terms.items[event].tool;

		for (size_t row = 0; tool != TOOL_NONE && row < table->owners.count; row++)
			count_table_row(table, row)[event] =
				row ? (struct count){ .state = COUNT_ELSEWHERE }
				    : measured_time(run, tool, elapsed);
	}
}

static bool take_counts(struct run *run, struct error *error)
{
	struct stat_job *job = run->job;
	uint64_t time = now();
	struct count_table *table = counting_take(run->counting, error);
	const char *why_estimated = counting_why_estimated(run->counting);

	if (!table)
		return false;
	if (why_estimated) {
		error_set(&job->why_estimated, "%s", why_estimated);
		job->circumstances.why_estimated = job->why_estimated.message;
	}
	fill_in_times(run, table, time - run->taken);
	stat_totals_add_run(&job->totals, table, time - run->taken);
	run->taken = time;
	if (!job->settings->interval_ms)
		return true;
	stat_text_print_interval(job->out, &job->settings->layout, &job->totals,
				 &job->circumstances, run->intervals++, time - run->started);
	stat_totals_clear(&job->totals);
	return stat_job_flush(job, error);
}

/* Drops what has been counted so far. */
static bool start_the_clock(struct run *run, struct error *error)
{
	run->started = run->taken = now();
	return counting_take(run->counting, error);
}

static bool begin(struct run *run, struct error *error)
{
	struct stat_settings *settings = run->job->settings;

	if (settings->command &&
	    !workload_prepare_in(&run->workload, settings->command, &run->job->surroundings, error))
		return false;

	const struct thread_counts_settings what = {
		.events = &settings->events,
		.target = &settings->target,
		.command = settings->target.kind == TARGET_COMMAND ? run->workload.pid : 0,
		.no_inherit = settings->no_inherit,
		.no_ptrace = settings->no_ptrace,
	};

	run->counting = counting_start(&what, settings->per_thread, &terminal_notices, error);
	if (!run->counting || !start_the_clock(run, error) ||
	    (settings->command && !workload_start(&run->workload, error)) ||
	    !draft_publish(&run->job->file, error))
		return false;
	if (!settings->target.delay_ms)
		return true;
	lasts_until(run, run->started + settings->target.delay_ms * NS_PER_MS);
	return start_the_clock(run, error);
}

/* Intervals keep to their grid: one that is late does not delay the rest. */
static bool count_until_over(struct run *run, struct error *error)
{
	const struct stat_settings *settings = run->job->settings;
	uint64_t interval = settings->interval_ms * NS_PER_MS;
	uint64_t end =
		settings->timeout_ms ? run->started + settings->timeout_ms * NS_PER_MS : NEVER;

	for (bool goes_on = true; goes_on;) {
		uint64_t next =
			interval ? run->taken + interval - (run->taken - run->started) % interval
				 : NEVER;

		goes_on = lasts_until(run, earlier(next, end)) && next < end;
		if (!take_counts(run, error))
			return false;
		goes_on &= !settings->interval_count || run->intervals < settings->interval_count;
	}
	return true;
}

/* A command that ignores SIGTERM is left to run, so that the counts are shown. */
static void end_command(struct run *run)
{
	uint64_t deadline = now() + GRACE_MS * NS_PER_MS;

	run->ended_command = !workload_has_ended(&run->workload);
	if (run->ended_command)
		kill(run->workload.pid, SIGTERM);
	while (!workload_has_ended(&run->workload) && now() < deadline) {
		sleep_until(run->job, deadline);
		run->job->was_interrupted |= signals_take(run->job->signals) != 0;
	}
}

/* As in perf, a command that a signal killed is said to be, and leaves the status at 0. */
static void note_ending(const struct run *run)
{
	const struct workload *workload = &run->workload;
	struct stat_job *job = run->job;

	if (WIFSIGNALED(workload->status) && !run->ended_command)
		notify(&terminal_notices, "%s: %s", workload->name,
		       strsignal(WTERMSIG(workload->status)));
	job->exit_status = WIFEXITED(workload->status) ? WEXITSTATUS(workload->status) : 0;
	job->circumstances.has_cpu_times =
		job->settings->target.kind == TARGET_COMMAND && !workload->pid;
	job->circumstances.user_seconds = (double)ns_of(workload->usage.ru_utime) / 1e9;
	job->circumstances.system_seconds = (double)ns_of(workload->usage.ru_stime) / 1e9;
}

static bool run_in_shell(const struct stat_job *job, const char *flag, const char *command,
			 struct error *error)
{
	char *arguments[] = { (char[]){ "/bin/sh" }, (char[]){ "-c" }, (char *)command, NULL };
	struct workload shell;

	if (!command)
		return true;
	if (!workload_prepare_in(&shell, arguments, &job->surroundings, error) ||
	    !workload_start(&shell, error)) {
		workload_end(&shell);
		return false;
	}
	workload_wait(&shell);
	return !shell.status || fail(error, "%s: '%s' failed", flag, command);
}

bool stat_run(struct stat_job *job, struct error *error)
{
	struct run run = { .job = job, .workload = { .go = -1, .outcome = -1 } };

	if (!run_in_shell(job, "--pre", job->settings->before, error))
		return false;

	bool counted = begin(&run, error) && count_until_over(&run, error);

	counting_end(run.counting);
	if (!counted) {
		workload_end(&run.workload);
		return false;
	}
	end_command(&run);
	note_ending(&run);
	return run_in_shell(job, "--post", job->settings->after, error);
}
