#include "record/recorder/recorder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/host/priority.h"
#include "capture/target/signals.h"
#include "perfdata/attr_text.h"
#include "perfdata/event_lines.h"
#include "perfdata/metadata.h"
#include "record/recorder/pace.h"
#include "record/recorder/ptrace_mode.h"
#include "record/recorder/settle.h"
#include "record/recorder/synthesize.h"
#include "record/recorder/tracing.h"

#include <errno.h>

void recorder_init(struct recorder *recorder, char **command_line, const char *buildid_dir)
{
	*recorder = (struct recorder){
		.settings = { .sampling.clock = CLOCK_MONOTONIC, .buildid_dir = buildid_dir },
		.events = { .recording = &recorder->opened, .verb = "record" },
		.command_line = command_line,
		.signals = -1,
	};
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
	int timeout_ms = pace_wait_ms(recorder);

	if (recorder->collector && recorder->settings.deferral.mappings)
		collector_wake_for_mappings(recorder->collector,
					    !store_defers_mappings(recorder->output.store));
	if (heap)
		heap_feed_wait(heap, timeout_ms);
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
	if (!recorder_settle(recorder, command, error))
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
