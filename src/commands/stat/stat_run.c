#include "commands/stat/stat_run.h"

#include "base/clock.h"
#include "capture/counting/counting.h"
#include "capture/target/signals.h"
#include "cli/terminal.h"
#include "perfdata/count_records.h"
#include "perfdata/event_lines.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TARGET_CHECK_MS = 20, GRACE_MS = 1000 };

#define NEVER UINT64_MAX

struct run {
	struct stat_job *job;
	struct workload workload;
	struct counting *counting;
	uint64_t started, taken; /* when counting began, and when the latest interval ended */
	uint64_t read; /* when the counters were last read */
	/* The counters always run. What they count while their event is off is dropped. */
	bool *is_on;
	struct count_table latest, whole; /* of the interval, and of the run */
	uint64_t latest_ns, whole_ns; /* for which any event was on */
	bool was_stopped, has_failed;
	struct error *error;
	uint64_t intervals;
	bool ended_command;
};

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void sleep_until(const struct stat_job *job, uint64_t deadline, bool takes_commands)
{
	uint64_t time = now(), left = deadline > time ? deadline - time : 0;
	struct timespec timeout = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };
	struct pollfd fds[] = { { job->signals, POLLIN, 0 },
				{ takes_commands ? control_fd(&job->settings->target.control) : -1,
				  POLLIN, 0 } };

	ppoll(fds, COUNT_OF(fds), deadline == NEVER ? NULL : &timeout, NULL);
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
	return job->ending_signal || run->was_stopped || run->has_failed ||
	       (has_command && workload_has_ended(&run->workload)) ||
	       target_has_ended(&job->settings->target);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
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

static void print_raw(const struct run *run, const struct count_table *table)
{
	for (size_t i = 0; i < table->counts.count; i++)
		fprintf(run->job->out, "%s: %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
			run->job->totals.events[i % table->event_count].name,
			table->counts.items[i].value, table->counts.items[i].enabled,
			table->counts.items[i].running);
}

static bool read_counters(struct run *run)
{
	struct stat_job *job = run->job;
	uint64_t time = now();
	struct count_table *table = counting_take(run->counting, run->error);
	const char *why_estimated = counting_why_estimated(run->counting);
	bool is_any_on = !job->totals.event_count && *run->is_on;

	if (!table)
		return false;
	if (why_estimated && !job->circumstances.why_estimated && job->settings->layout.json)
		notify(&terminal_notices, STAT_IS_ESTIMATE ": %s", why_estimated);
	if (why_estimated) {
		error_set(&job->why_estimated, "%s", why_estimated);
		job->circumstances.why_estimated = job->why_estimated.message;
	}
	fill_in_times(run, table, time - run->read);
	count_table_add(&run->latest, table, run->is_on);
	for (size_t event = 0; event < table->event_count; event++)
		is_any_on |= run->is_on[event];
	run->latest_ns += is_any_on ? time - run->read : 0;
	run->read = time;
	return true;
}

static void obey(struct run *run, const struct control_request *request)
{
	const struct event_list *list = &run->job->settings->events;

	run->was_stopped |= request->command == CONTROL_STOP;
	if (request->command == CONTROL_EVLIST)
		event_lines_print(stderr, list->recording, event_lines_detail(request->argument));
	if (request->command != CONTROL_ENABLE && request->command != CONTROL_DISABLE)
		return;
	run->has_failed |= !read_counters(run);
	if (!list->recording->events.count)
		*run->is_on = request->command == CONTROL_ENABLE;
	array_for_each (event, &list->recording->events)
		if (event_list_names(list, *event, request->argument))
			run->is_on[(*event)->index] = request->command == CONTROL_ENABLE;
}

/* Returns false if the run is over by then. */
static bool lasts_until(struct run *run, uint64_t deadline)
{
	struct target *target = &run->job->settings->target;

	for (;;) {
		for (struct control_request request;
		     control_next(&target->control, &request, &terminal_notices);) {
			obey(run, &request);
			control_acknowledge(&target->control, &request);
		}
		if (is_over(run))
			return false;
		if (now() >= deadline)
			return true;

		uint64_t longest =
			earlier(control_time_left(&target->control),
				target->kind == TARGET_TASKS ? TARGET_CHECK_MS * NS_PER_MS : NEVER);

		sleep_until(run->job, earlier(deadline, longest == NEVER ? NEVER : now() + longest),
			    true);
	}
}

static enum count_grouping grouping_of(enum stat_rows rows)
{
	return rows == STAT_BY_CPU	? COUNTS_BY_CPU
	       : rows == STAT_BY_SOCKET ? COUNTS_BY_SOCKET
	       : rows == STAT_BY_DIE	? COUNTS_BY_DIE
					: COUNTS_TOGETHER;
}

static bool store_round(struct run *run)
{
	const struct stat_settings *settings = run->job->settings;
	struct buffer *out = writer_records(run->job->writer);
	const struct count_settings stored = { grouping_of(settings->layout.rows),
					       settings->interval_ms, settings->scales };

	if (!run->intervals &&
	    !count_records_encode_start(out, &settings->recording, &run->whole, stored))
		return fail(run->error, "a recording cannot list %zu threads",
			    run->whole.owners.count);
	count_records_encode_round(out, &settings->recording, &run->whole,
				   settings->interval_ms ? run->taken - run->started
							 : run->whole_ns,
				   !settings->interval_ms);
	return writer_flush(run->job->writer, run->error);
}

static bool end_interval(struct run *run)
{
	struct stat_job *job = run->job;

	if (run->has_failed || !read_counters(run))
		return false;
	run->taken = run->read;
	run->whole_ns += run->latest_ns;
	count_table_add(&run->whole, &run->latest, NULL);
	if (job->settings->verbose)
		print_raw(run, &run->latest);
	if (job->writer && !store_round(run))
		return false;
	if (job->settings->interval_ms && !job->settings->quiet) {
		stat_totals_add_run(&job->totals, &run->latest, run->latest_ns);
		stat_text_print_interval(job->out, &job->settings->layout, &job->totals,
					 &job->circumstances, run->intervals,
					 run->taken - run->started);
		stat_totals_clear(&job->totals);
	}
	run->intervals++;
	count_table_free(&run->latest);
	run->latest_ns = 0;
	return stat_job_flush(job, run->error);
}

/* Drops what has been counted so far. */
static bool start_the_clock(struct run *run, struct error *error)
{
	run->started = run->taken = run->read = now();
	count_table_free(&run->latest);
	run->latest_ns = 0;
	return counting_take(run->counting, error);
}

static bool writes_to_pipe(const struct stat_job *job)
{
	return job->writer && writer_is_pipe(job->writer);
}

static bool begin(struct run *run, struct error *error)
{
	struct stat_settings *settings = run->job->settings;
	struct event_control *control = &settings->target.control;

	for (size_t event = 0; event <= settings->recording.events.count; event++)
		run->is_on[event] = !control->starts_off;
	if (settings->syncs)
		sync();
	if (settings->command &&
	    !workload_prepare_in(&run->workload, settings->command, writes_to_pipe(run->job),
				 &run->job->surroundings, error))
		return false;

	const struct thread_counts_settings what = {
		.events = &settings->events,
		.target = &settings->target,
		.command = settings->target.kind == TARGET_COMMAND ? run->workload.pid : 0,
		.no_inherit = settings->no_inherit,
		.no_ptrace = settings->no_ptrace,
	};

	run->counting = counting_start(&what, settings->layout.rows == STAT_BY_THREAD,
				       &terminal_notices, error);
	if (!run->counting || !start_the_clock(run, error) ||
	    (settings->command && !workload_start(&run->workload, error)) ||
	    !draft_publish(&run->job->file, error))
		return false;
	control_start(control);
	/* Intervals and the timeout count from the end of a plain delay. */
	if (control_may_turn_off(control) || !control->switches_ms.count)
		return true;
	lasts_until(run, now() + control_time_left(control));
	obey(run, &(struct control_request){ CONTROL_ENABLE, .argument = "" });
	return start_the_clock(run, error);
}

/* Intervals keep to their grid: one that is late does not delay the rest. */
static bool count_until_over(struct run *run)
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
		if (!end_interval(run))
			return false;
		goes_on &= !settings->interval_count || run->intervals < settings->interval_count;
	}
	if (!interval || settings->has_summary)
		stat_totals_add_run(&run->job->totals, &run->whole, run->whole_ns);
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
		sleep_until(run->job, deadline, false);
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
	if (!workload_prepare_in(&shell, arguments, writes_to_pipe(job), &job->surroundings,
				 error) ||
	    !workload_start(&shell, error)) {
		workload_end(&shell);
		return false;
	}
	workload_wait(&shell);
	return !shell.status || fail(error, "%s: '%s' failed", flag, command);
}

bool stat_run(struct stat_job *job, struct error *error)
{
	struct run run = { .job = job, .workload = { .go = -1, .outcome = -1 }, .error = error };

	if (!run_in_shell(job, "--pre", job->settings->before, error))
		return false;
	run.is_on = allocate_zeroed(job->totals.event_count + 1, sizeof *run.is_on);

	bool counted = begin(&run, error) && count_until_over(&run);

	free(run.is_on);
	count_table_free(&run.latest);
	count_table_free(&run.whole);
	counting_end(run.counting);
	if (!counted) {
		workload_end(&run.workload);
		return false;
	}
	end_command(&run);
	note_ending(&run);
	return run_in_shell(job, "--post", job->settings->after, error);
}
