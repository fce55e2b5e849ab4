#include "record/recorder/recorder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/events/event_open.h"
#include "capture/events/event_refusal.h"
#include "capture/host/priority.h"
#include "capture/target/signals.h"
#include "perfdata/attr_text.h"
#include "perfdata/event_lines.h"
#include "perfdata/metadata.h"
#include "probe/probe_events.h"
#include "record/recorder/ptrace_mode.h"
#include "record/recorder/synthesize.h"
#include "record/recorder/tracing.h"
#include "unwind/arch/arch.h"

#include <errno.h>
#include <sys/utsname.h>

/* The rings are drained this often. Each time starts with cold caches, so less often is cheaper. */
enum {
	LOOKING_INTERVAL_MS = 2, /* see waits.h */
	HURRIED_INTERVAL_MS = 4,
	FIRST_INTERVAL_MS = 8,
	TRACING_INTERVAL_MS = 10, /* as the thread that would wake the recorder may have ended */
	WATCHED_INTERVAL_MS = 50,
	PROMPT_INTERVAL_MS = 200,
	/* A recorder that is killed loses at most this, and the sink's own interval. */
	USUAL_INTERVAL_MS = 500,
};

void recorder_init(struct recorder *recorder, char **command_line, const char *buildid_dir)
{
	*recorder = (struct recorder){
		.settings = { .sampling.clock = CLOCK_MONOTONIC, .buildid_dir = buildid_dir },
		.events = { .recording = &recorder->opened, .verb = "record" },
		.command_line = command_line,
		.signals = -1,
	};
}

static bool choose_branches(struct record_settings *settings, struct error *error)
{
	uint64_t *filter = &settings->sampling.branch_filter;
	bool has_only_levels = *filter && !(*filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL);

	if (settings->any_branch && *filter)
		return fail(error, "-b and -j both say which branches to record; give only one");
	if (settings->any_branch || has_only_levels)
		*filter |= PERF_SAMPLE_BRANCH_ANY;
	return true;
}

static void choose_registers(struct sampling *sampling)
{
	struct utsname host;

	uname(&host);

	const struct arch *arch = arch_of_machine(host.machine, PERF_SAMPLE_REGS_ABI_64);
	struct perf_event_attr attr = event_modest(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	if (!arch)
		return;
	sampling->register_mask = arch->perf_mask;
	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = arch->perf_mask | arch->extended_perf_mask;
	if (arch->extended_perf_mask && !event_refusal_of(attr, 0, -1))
		sampling->extended_register_mask = arch->extended_perf_mask;
}

/* It samples each time that a thread gives up its CPU, and the store makes waits of those. */
static bool add_off_cpu_event(struct recorder *recorder, struct error *error)
{
	const struct sampling *sampling = &recorder->settings.sampling;
	struct stack_choice *stacks = &recorder->settings.sampling.stacks.choice;
	struct perf_event_attr trial =
		event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);

	trial.exclude_kernel = 0;

	bool sees_switches =
		!recorder->settings.uses_ptrace && !refusal_forbids(event_refusal_of(trial, 0, -1));

	if (recorder->target.cpus.count)
		return fail(error, "--off-cpu cannot go with -C: a thread may wake on any CPU");
	if (sampling->clock != CLOCK_MONOTONIC)
		return fail(error,
			    "--off-cpu needs the monotonic clock, by which BPF tells of wake-ups");
	if (stacks->method == STACKS_NONE)
		stacks->method = STACKS_BPF_COPY;
	if (sampling->with_wakers && !sees_switches)
		return fail(error,
			    "--wakers needs BPF, but it needs root, or CAP_BPF and CAP_PERFMON");
	if ((sampling->with_wakers || !sees_switches) &&
	    (stacks->method != STACKS_BPF_COPY || sampling->keeps_copies ||
	     sampling->only_kernel_frames))
		return fail(error, "%s takes the stacks of -g, and cannot go with other kinds",
			    sees_switches ? "--wakers" : "without privilege, --off-cpu");
	if (!event_list_add(&recorder->events,
			    sees_switches ? "context-switches/period=1,name=" OFF_CPU_EVENT "/uk"
					  : "context-switches/period=1,name=" OFF_CPU_EVENT "/u",
			    error))
		return false;
	recorder->off_cpu = *array_last(&recorder->opened.events);
	return true;
}

/* It never fires. The store makes its samples of the hooks' requests. */
static bool add_heap_event(struct recorder *recorder, struct error *error)
{
	const struct sampling *sampling = &recorder->settings.sampling;

	if (target_names_tasks(&recorder->target) ||
	    target_takes_all_tasks(&recorder->target, recorder->has_command))
		return fail(
			error,
			"--heap loads a library into a command as it starts, so it cannot go with running tasks\n"
			"  For those: plumb record -g -e uprobe:libc:malloc --args size=\\$arg1");
	if (sampling->keeps_copies || sampling->only_kernel_frames || sampling->no_inherit ||
	    recorder->target.control.starts_off || control_may_turn_off(&recorder->target.control))
		return fail(
			error,
			"--heap follows all of a command with whole stacks, so it cannot go with\n"
			"  --no-unwind, --kernel-callchains, --no-inherit, -D or --control.");
	return event_list_add(
		&recorder->events,
		"dummy/period=1,call-graph=dwarf,stack-size=2048,name=" HEAP_ALLOCATED_EVENT "/u",
		error);
}

static bool add_trigger_events(struct recorder *recorder, struct error *error)
{
	recorder->output.first_trigger = recorder->opened.events.count;
	array_for_each (names, &recorder->settings.trigger_events)
		if (!event_list_add(&recorder->events, *names, error))
			return false;
	recorder->output.trigger_end = recorder->opened.events.count;
	return true;
}

static bool choose_records(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = &recorder->settings;
	struct sampling *sampling = &settings->sampling;

	if (settings->for_latency && recorder->target.kind == TARGET_CPUS)
		return fail(
			error,
			"--latency is about one workload's threads, and cannot go with all tasks\n  Give a command or -p.");
	if (settings->no_samples)
		control_parse_delay(&recorder->target.control, "-1", error);
	if (settings->with_data)
		sampling->fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	sampling->with_data_mappings |= settings->with_data && !settings->no_data_mappings;
	sampling->with_switches |= settings->for_latency;
	sampling->with_cpu |= (sampling->fields & PERF_SAMPLE_RAW) != 0;
	return true;
}

static bool settle(struct recorder *recorder, char **command, struct error *error)
{
	struct sampling *sampling = &recorder->settings.sampling;
	struct target *target = &recorder->target;
	bool off_cpu = recorder->settings.off_cpu |= sampling->with_wakers;

	if (recorder->settings.shortest_kept_wait && !off_cpu)
		return fail(
			error,
			"--off-cpu-thresh is about waits, and none are being recorded\n  Add --off-cpu.");
	if (!ptrace_mode_choose(recorder, error))
		return false;
	sampling->events_were_chosen = recorder->opened.events.count;
	if (!sampling->events_were_chosen && (off_cpu || !recorder->settings.heap.is_on) &&
	    !event_list_add(&recorder->events,
			    off_cpu || recorder->settings.uses_ptrace ? "cpu-clock" : "cycles",
			    error))
		return false;
	if (!add_trigger_events(recorder, error) || !tracing_settle(recorder, error) ||
	    !probe_events_define(&recorder->events, target, command, recorder->notices, error))
		return false;
	if (recorder->settings.heap.is_on && !add_heap_event(recorder, error))
		return false;
	if (off_cpu && !add_off_cpu_event(recorder, error))
		return false;
	if (!target_settle(target, recorder->has_command, recorder->opened.events.count, error))
		return false;
	sampling->with_cpu |= target->kind == TARGET_CPUS || target->cpus_were_chosen;
	choose_registers(sampling);
	return choose_records(recorder, error) && choose_branches(&recorder->settings, error) &&
	       event_list_limit_privilege(&recorder->events, error) &&
	       control_open(&target->control, error) &&
	       sampling_settle(sampling, &recorder->events, recorder->notices, error);
}

static bool open_events(struct recorder *recorder, struct error *error)
{
	struct sampling *sampling = &recorder->settings.sampling;

	recorder->samplers = (struct samplers){ .list = &recorder->events,
						.sampling = sampling,
						.target = &recorder->target,
						.channels = &recorder->channels,
						.notices = recorder->notices };
	if (recorder->settings.uses_ptrace)
		return ptrace_mode_prepare(recorder, error);
	if (!channels_open(&recorder->channels, sampling, &recorder->target, recorder->notices,
			   error))
		return false;

	bool opened = samplers_open(&recorder->samplers, recorder->workload.pid, error);

	if (recorder->settings.verbose)
		array_for_each (event, &recorder->opened.events)
			attr_text_print_table(stderr, *event);
	return opened;
}

/* Counts that are not true are not stored, so that report -T says that it has only an estimate. */
static void give_up_counting(struct recorder *recorder, const char *why)
{
	notify(recorder->notices, "--stat: report -T will estimate the counts from the samples: %s",
	       why);
	counting_end(recorder->counting);
	recorder->counting = NULL;
}

/* What has been counted since the last call, or NULL. */
static const struct count_table *take_counts(struct recorder *recorder)
{
	struct error error;

	if (!recorder->counting)
		return NULL;

	const struct count_table *table = counting_take(recorder->counting, &error);
	const char *problem = table ? counting_why_estimated(recorder->counting) : error.message;

	if (problem)
		give_up_counting(recorder, problem);
	return problem ? NULL : table;
}

static void open_counters(struct recorder *recorder)
{
	struct target *target = &recorder->target;
	const struct thread_counts_settings settings = {
		.events = &recorder->events,
		.target = target,
		.command = target->kind == TARGET_COMMAND ? recorder->workload.pid : 0,
		.no_inherit = recorder->settings.sampling.no_inherit,
	};
	struct error error;

	if (target->kind == TARGET_CPUS || target->cpus_were_chosen || target->user)
		give_up_counting(recorder, "true counts are for a command, -p and -t, on all CPUs");
	else if (control_may_turn_off(&target->control))
		give_up_counting(recorder, "true counts are for events that stay on");
	else if (!(recorder->counting = counting_start(&settings, true, NULL, &error)))
		give_up_counting(recorder, error.message);
}

static void synthesize_open_files(struct recorder *recorder)
{
	/* Without the calls on other CPUs, no descriptor's path would be sure. */
	if (recorder->settings.sampling.augments_args && !recorder->settings.syscall_cpus.count)
		synthesize_files(&recorder->output, &recorder->target, recorder->workload.pid,
				 recorder->collector);
}

static void note_events_are_on(struct recorder *recorder, bool is_at_start)
{
	if (!recorder->has_been_on && !is_at_start)
		take_counts(recorder);
	recorder->has_been_on = true;
	synthesize_open_files(recorder);
	if (recorder->off_cpu)
		synthesize_waits(&recorder->output, &recorder->samplers, recorder->collector,
				 is_at_start);
	recorder->has_waits = recorder->off_cpu;
}

/* On the clock of the records. */
static uint64_t now_of(const struct recorder *recorder)
{
	return recorder->collector ? collector_now(recorder->collector)
				   : clock_ns(recorder->settings.sampling.clock);
}

static void note_losses(struct recorder *recorder)
{
	uint64_t stored = recorder->losses.late_ticks;

	recorder->losses = collector_losses(recorder->collector);
	if (recorder->losses.late_ticks > stored)
		metadata_encode_late_ticks(&recorder->output.stored, &recorder->output.records,
					   recorder->losses.late_ticks - stored);
}

static void drain(struct recorder *recorder)
{
	store_start_batch(recorder->output.store, now_of(recorder));
	if (recorder->collector) {
		collector_drain(recorder->collector);
		note_losses(recorder);
	} else {
		ptrace_sampler_work(&recorder->ptrace);
	}
	store_end_batch(recorder->output.store);
}

static void switch_events(struct recorder *recorder, const struct control_request *request)
{
	bool on = request->command == CONTROL_ENABLE;
	bool is_about_waits =
		recorder->off_cpu &&
		event_list_names(&recorder->events, recorder->off_cpu, request->argument);

	if (!recorder->collector) {
		ptrace_sampler_stop(&recorder->ptrace);
		recorder->ptrace.is_on = on;
		return;
	}
	if (!samplers_switch(&recorder->samplers, request->argument, on)) {
		notify(recorder->notices, "--control: no event is named '%s'", request->argument);
		return;
	}
	tracing_note_switch(recorder, request->argument, on);
	drain(recorder);
	if (on &&
	    (recorder->off_cpu ? is_about_waits && !recorder->has_waits : !recorder->has_been_on))
		note_events_are_on(recorder, false);
	if (!on && is_about_waits) {
		waits_stop(store_waits(recorder->output.store), collector_now(recorder->collector));
		recorder->has_waits = false;
	}
}

static void obey(struct recorder *recorder, const struct control_request *request)
{
	recorder->was_stopped |= request->command == CONTROL_STOP;
	if (request->command == CONTROL_ENABLE || request->command == CONTROL_DISABLE)
		switch_events(recorder, request);
	if (request->command == CONTROL_SNAPSHOT)
		tracing_take_snapshot(recorder);
	if (request->command == CONTROL_EVLIST)
		event_lines_print(stderr, &recorder->opened, event_lines_detail(request->argument));
}

static bool is_over(struct recorder *recorder)
{
	return recorder->ending_signal || recorder->was_stopped ||
	       target_has_ended(&recorder->target) ||
	       (recorder->has_command &&
		(recorder->collector ? workload_has_ended(&recorder->workload)
				     : !recorder->workload.pid));
}

static uint64_t usual_interval(const struct recorder *recorder)
{
	enum sink_reader reader = recorder->sink.reader;
	enum store_haste haste = store_haste(recorder->output.store);

	if (haste == HASTE_GREAT || recorder->settings.no_buffering)
		return HURRIED_INTERVAL_MS;
	if (recorder->samplers.traces.all.count &&
	    !recorder->settings.sampling.trace.takes_snapshots)
		return TRACING_INTERVAL_MS;
	if (recorder->sink.is_watched || haste == HASTE_SOME)
		return WATCHED_INTERVAL_MS;
	/* A pipe's reader is waiting, and tasks that we did not start may end without a signal. */
	if (reader == READS_STANDARD_OUTPUT || recorder->target.kind == TARGET_TASKS ||
	    store_patience_ns(recorder->output.store) != UINT64_MAX ||
	    store_defers_mappings(recorder->output.store))
		return PROMPT_INTERVAL_MS;
	return USUAL_INTERVAL_MS;
}

static uint64_t at_most(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static int longest_wait_ms(const struct recorder *recorder)
{
	if (recorder->has_waits && waits_need_looking_at(store_waits(recorder->output.store)))
		return LOOKING_INTERVAL_MS;

	uint64_t patience = store_patience_ns(recorder->output.store) / NS_PER_MS;
	uint64_t longest = at_most(usual_interval(recorder),
				   patience > HURRIED_INTERVAL_MS ? patience : HURRIED_INTERVAL_MS);
	/* The first stacks have the most to teach BPF. */
	uint64_t age = clock_ns(CLOCK_MONOTONIC) / NS_PER_MS - recorder->started_at_ms;

	if (recorder->wake_by) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		longest = at_most(longest, recorder->wake_by > now
						   ? (recorder->wake_by - now) / NS_PER_MS + 1
						   : 0);
	}
	return (int)at_most(at_most(longest, FIRST_INTERVAL_MS + age),
			    control_time_left(&recorder->target.control) / NS_PER_MS);
}

static void collect_last(struct recorder *recorder)
{
	store_start_batch(recorder->output.store, now_of(recorder));
	if (recorder->collector) {
		collector_finish(recorder->collector);
		note_losses(recorder);
	} else {
		ptrace_sampler_stop(&recorder->ptrace);
	}
	tracing_read_last(recorder);
	store_end(recorder->output.store, now_of(recorder));

	const struct count_table *counts = recorder->has_been_on || recorder->settings.no_samples
						   ? take_counts(recorder)
						   : NULL;

	if (counts)
		record_output_add_counts(&recorder->output, counts);
	collector_free(recorder->collector);
	recorder->collector = NULL;
	recorder->is_running = false;
}

static void collect(struct recorder *recorder)
{
	if (is_over(recorder)) {
		collect_last(recorder);
		return;
	}

	struct event_control *control = &recorder->target.control;
	struct heap_feed *heap = recorder->output.heap_feed;
	int timeout_ms = longest_wait_ms(recorder);

	if (recorder->collector && recorder->settings.mappings_a_second)
		collector_wake_for_mappings(recorder->collector,
					    !store_defers_mappings(recorder->output.store));
	if (heap)
		heap_feed_wait(heap, (int)at_most((uint64_t)timeout_ms, FIRST_INTERVAL_MS));
	if (recorder->collector ? collector_wait(recorder->collector, control_fd(control),
						 heap ? 0 : timeout_ms)
				: ptrace_sampler_wait(&recorder->ptrace, recorder->signals,
						      control_fd(control), timeout_ms))
		recorder->ending_signal =
			signals_take_with_switch(recorder->signals, &recorder->was_asked_to_switch);
	for (struct control_request request; control_next(control, &request, recorder->notices);) {
		obey(recorder, &request);
		control_acknowledge(control, &request);
	}
	tracing_read(recorder);
	drain(recorder);
	recorder->was_asked_to_switch |= recorder->output.has_seen_trigger;
	recorder->output.has_seen_trigger = false;
}

bool recorder_prepare(struct recorder *recorder, char **command, struct sink sink,
		      struct error *error)
{
	recorder->sink = sink;
	recorder->has_command = *command;
	if (!settle(recorder, command, error))
		return false;
	if (recorder->settings.heap.is_on &&
	    !(recorder->output.heap_feed = heap_feed_open(
		      recorder->settings.heap.interval, recorder->settings.sampling.clock, error)))
		return false;
	if (recorder->has_command && !workload_prepare(&recorder->workload, command,
						       sink.reader == READS_STANDARD_OUTPUT, error))
		return false;
	if (!tasks_make_proc_our_own(error))
		return false;
	recorder->signals = signals_catch();
	file_raise_open_limit();
	return true;
}

static bool start_sink(const struct sink *sink, struct error *error)
{
	return !sink->start || sink->start(sink->context, error);
}

static bool finish_sink(const struct sink *sink, struct error *error)
{
	return !sink->finish || sink->finish(sink->context, error);
}

static bool start_events(struct recorder *recorder, struct error *error)
{
	struct record_output *output = &recorder->output;
	const struct workload *workload = &recorder->workload;

	tracing_start(recorder);
	synthesize_kernel(output);
	if (recorder->samplers.side_streams.programs[STREAM_WAKEUPS])
		wakers_prepare(&store_waits(output->store)->wakers);
	recorder->collector = collector_new(&recorder->samplers, record_output_consumer(output),
					    recorder->signals);
	store_start_batch(output->store, collector_now(recorder->collector));
	synthesize_tasks(output, &recorder->settings, &recorder->target, workload->pid);
	if (recorder->target.kind == TARGET_COMMAND)
		store_command(output->store, workload->pid, text_base_name(workload->name));
	if (!recorder->settings.priority)
		priority_raise(recorder->sink.reader != READS_LIVE);
	else if (!priority_set((int)recorder->settings.priority, error))
		return false;
	samplers_start(&recorder->samplers);
	if (!recorder->target.control.starts_off)
		note_events_are_on(recorder, true);
	return true;
}

bool recorder_start(struct recorder *recorder, struct error *error)
{
	struct record_output *output = &recorder->output;
	struct workload *workload = &recorder->workload;
	const struct sink *sink = &recorder->sink;

	if (!open_events(recorder, error))
		return false;
	if (recorder->settings.counts_threads)
		open_counters(recorder);
	if (!record_output_open(output, &recorder->settings, &recorder->samplers,
				sink->reader != READS_LIVE, error))
		return false;
	for (char **word = recorder->command_line; *word; word++)
		array_push(&output->stored.command_line, *word);
	if (!sink->open(sink->context, &output->stored, error))
		return false;
	if (recorder->settings.uses_ptrace)
		ptrace_mode_start(recorder);
	else if (!start_events(recorder, error))
		return false;
	recorder->is_running = true;
	if ((recorder->has_command && !workload_start(workload, error)) || !start_sink(sink, error))
		return false;
	recorder->started_at_ms = clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
	control_start(&recorder->target.control);
	return true;
}

bool recorder_step(struct recorder *recorder, struct error *error)
{
	collect(recorder);
	return recorder->sink.write(recorder->sink.context, &recorder->output.records, error);
}

void recorder_split_waits(struct recorder *recorder)
{
	if (recorder->collector)
		store_split_waits(recorder->output.store);
	else
		ptrace_sampler_end_waits(&recorder->ptrace);
}

void recorder_repeat_state(struct recorder *recorder)
{
	tracing_describe(recorder);
	store_repeat_state(recorder->output.store);
	synthesize_kernel(&recorder->output);
	synthesize_containers(&recorder->output, &recorder->settings);
	synthesize_open_files(recorder);
}

bool recorder_run(struct recorder *recorder, struct error *error)
{
	struct error cause;
	bool written = true;

	while (written && !recorder_has_ended(recorder))
		written = recorder_step(recorder, &cause);
	if (written && finish_sink(&recorder->sink, &cause))
		return true;

	const struct workload *workload = &recorder->workload;
	const char *fate = "";

	/* A full disk is no reason to end the program. The end of a pipeline is. */
	recorder->spares_command = recorder->target.kind == TARGET_COMMAND && errno != EPIPE;
	if (recorder->has_command && !workload_has_ended(&recorder->workload))
		fate = recorder->spares_command ? " goes on unrecorded" : " is ended";
	return fail(
		error,
		"%.800s\n  Recording has stopped%s%.80s%s. What was written before can be read.",
		cause.message, *fate ? ", and " : "", *fate ? workload->name : "", fate);
}

void recorder_close(struct recorder *recorder, bool has_failed)
{
	recorder->ended_by_itself =
		!has_failed && !recorder->ending_signal && recorder->workload.pid;
	if (recorder->is_running && !recorder->collector)
		ptrace_sampler_stop(&recorder->ptrace);
	ptrace_sampler_free(&recorder->ptrace);
	collector_free(recorder->collector);
	counting_end(recorder->counting);
	samplers_close(&recorder->samplers);
	channels_close(&recorder->channels);
	recorder->totals = record_output_close(&recorder->output, recorder->notices);
}

int recorder_end(struct recorder *recorder)
{
	/* From here a second Ctrl-C works, in case the command will not end. */
	signals_release(recorder->signals);
	if (recorder->spares_command)
		workload_wait(&recorder->workload);
	if (recorder->workload.name)
		workload_end(&recorder->workload);
	return recorder->ended_by_itself ? 0 : recorder->workload.status;
}

void recorder_free(struct recorder *recorder)
{
	event_list_free(&recorder->events);
	sampling_free(&recorder->settings.sampling);
	array_free(&recorder->settings.syscall_cpus);
	array_free(&recorder->settings.trigger_events);
	target_free(&recorder->target);
	recording_free(&recorder->opened);
}
