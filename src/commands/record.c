#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/counting.h"
#include "capture/workload.h"
#include "commands/commands.h"
#include "commands/event_options.h"
#include "commands/record_output.h"
#include "commands/signals.h"
#include "commands/target_options.h"
#include "commands/terminal.h"
#include "unwind/arch.h"
#include "views/attr_text.h"
#include "views/record_summary.h"

#include <sys/utsname.h>
#include <sys/wait.h>

enum {
	EXIT_NOT_RECORDED = 255, /* as perf's */
	/* A recorder that is killed loses at most this, and the output's own interval. */
	DRAIN_INTERVAL_MS = 200,
};

struct recorder {
	struct record_settings settings;
	struct target target;
	struct recording opened;
	struct event_list events;

	const struct notices *notices;
	bool has_command;
	struct workload workload;
	struct channels channels;
	struct samplers samplers;
	struct counting *counting; /* for --stat, or NULL */
	struct record_output output;
	int signals;
	int ending_signal;
	struct record_summary summary;
};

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

static uint64_t registers_to_record(void)
{
	struct utsname host;

	uname(&host);

	const struct arch *arch = arch_of_machine(host.machine, PERF_SAMPLE_REGS_ABI_64);

	return arch ? arch->perf_mask : 0;
}

static bool settle(struct recorder *recorder, struct error *error)
{
	struct sampling *sampling = &recorder->settings.sampling;
	struct target *target = &recorder->target;

	sampling->events_were_chosen = recorder->opened.events.count;
	if (!sampling->events_were_chosen && !event_list_add(&recorder->events, "cycles", error))
		return false;
	if (!target_settle(target, recorder->has_command, recorder->opened.events.count, error))
		return false;
	sampling->with_cpu |= target->kind == TARGET_CPUS || target->cpus_were_chosen;
	sampling->register_mask = registers_to_record();
	return choose_branches(&recorder->settings, error) &&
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
	if (!channels_open(&recorder->channels, sampling, &recorder->target, recorder->notices,
			   error))
		return false;

	bool opened = samplers_open(&recorder->samplers, recorder->workload.pid, error);

	if (recorder->settings.verbose)
		array_for_each (event, &recorder->opened.events)
			attr_text_print_table(stderr, &(*event)->attr);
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
	else if (!(recorder->counting = counting_start(&settings, true, NULL, &error)))
		give_up_counting(recorder, error.message);
}

static void start_events(struct recorder *recorder)
{
	take_counts(recorder);
	samplers_start(&recorder->samplers);
}

static bool is_over(struct recorder *recorder)
{
	return recorder->ending_signal || target_has_ended(&recorder->target) ||
	       (recorder->has_command && workload_has_ended(&recorder->workload));
}

/* Starts the events if their delay is over. Returns how long the next wait may be. */
static int start_when_due(struct recorder *recorder, uint64_t *due)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;

	if (*due && now >= *due) {
		start_events(recorder);
		*due = 0;
	}
	return *due && *due - now < DRAIN_INTERVAL_MS ? (int)(*due - now) : DRAIN_INTERVAL_MS;
}

static bool collect_until_done(struct recorder *recorder, struct error *error)
{
	const struct record_sink sink = record_output_sink(&recorder->output);
	struct collector *collector = collector_new(&recorder->samplers, &sink, recorder->signals);
	uint64_t delay = recorder->target.delay_ms;
	uint64_t due = delay ? clock_ns(CLOCK_MONOTONIC) / NS_PER_MS + delay : 0;
	bool written = true;

	while (written && !is_over(recorder)) {
		if (collector_wait(collector, start_when_due(recorder, &due)))
			recorder->ending_signal = signals_take(recorder->signals);
		collector_drain(collector);
		written = record_output_flush(&recorder->output, error);
	}

	struct collector_losses losses = collector_finish(collector);
	const struct count_table *counts = due ? NULL : take_counts(recorder);

	if (counts)
		record_output_add_counts(&recorder->output, counts);
	collector_free(collector);
	recorder->summary.lost_samples = losses.samples;
	recorder->summary.lost_other_records = losses.other_records;
	return written && writer_finish(recorder->output.writer, error);
}

static bool start(struct recorder *recorder, struct error *error)
{
	struct workload *workload = &recorder->workload;

	record_output_describe_tasks(&recorder->output, &recorder->target);
	if (recorder->target.kind == TARGET_COMMAND)
		store_command(recorder->output.store, workload->pid,
			      text_base_name(workload->name));
	if (!recorder->target.delay_ms)
		start_events(recorder);
	if (!recorder->has_command || workload_start(workload, error))
		return true;
	writer_undo(recorder->output.writer);
	return false;
}

static bool record(struct recorder *recorder, char **command, char **command_line,
		   struct error *error)
{
	const struct record_settings *settings = &recorder->settings;

	if (!settle(recorder, error))
		return false;
	if (recorder->has_command && !workload_prepare(&recorder->workload, command,
						       text_equals(settings->output, "-"), error))
		return false;
	recorder->signals = signals_catch();
	file_raise_open_limit();
	if (!open_events(recorder, error))
		return false;
	if (settings->counts_threads)
		open_counters(recorder);
	if (!record_output_open(&recorder->output, settings, &recorder->events, command_line,
				error) ||
	    !start(recorder, error))
		return false;
	if (collect_until_done(recorder, error))
		return true;

	struct error cause = *error;

	return fail(error, "%.800s\n  Recording has stopped. What was written before can be read.",
		    cause.message);
}

static void print_summary(struct recorder *recorder)
{
	struct record_summary *summary = &recorder->summary;
	const struct sampling *sampling = &recorder->settings.sampling;
	const struct samplers *samplers = &recorder->samplers;

	summary->output = recorder->settings.output;
	summary->bytes = writer_bytes_written(recorder->output.writer);
	summary->has_stop_reasons =
		sampling_best_method(sampling) > STACKS_FRAME_POINTERS && !sampling->keeps_copies;
	summary->most_bytes_copied = samplers->most_bytes_copied;
	summary->why_no_bpf = *samplers->why_no_bpf.message ? samplers->why_no_bpf.message : NULL;
	summary->copy_was_limited = sampling->has_chosen_size;
	record_summary_print(stderr, summary);
}

/* perf ends as its command did, or else by the signal that stopped the recording. */
static int mirror_ending(const struct recorder *recorder, bool command_was_ended)
{
	int status = command_was_ended ? 0 : recorder->workload.status;
	int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : recorder->ending_signal;

	if (signal_number)
		signals_die_by(signal_number);
	return signal_number ? 128 + signal_number : WEXITSTATUS(status);
}

static int run_recorder(struct recorder *recorder, char **command, char **command_line)
{
	struct error error;

	recorder->notices = recorder->settings.quiet ? NULL : &terminal_notices;
	recorder->has_command = *command;

	bool recorded = record(recorder, command, command_line, &error);
	/* A command that only says for how long is no longer needed once the target has ended. */
	bool ends_command = recorded && !recorder->ending_signal && recorder->workload.pid;

	if (!recorded)
		terminal_say(error.message);
	counting_end(recorder->counting);
	samplers_close(&recorder->samplers);
	channels_close(&recorder->channels);
	if (recorder->output.store)
		recorder->summary.totals =
			record_output_finish_store(&recorder->output, recorder->notices);
	/* From here a second Ctrl-C works, in case the command will not end. */
	signals_release(recorder->signals);
	if (recorder->workload.name)
		workload_end(&recorder->workload);
	if (recorded && recorder->notices)
		print_summary(recorder);
	record_output_free(&recorder->output);
	event_list_free(&recorder->events);
	return recorded ? mirror_ending(recorder, ends_command) : EXIT_NOT_RECORDED;
}

int command_record(int argc, char **argv, const struct global_options *global)
{
	struct recorder recorder = {
		.settings = { .output = "perf.data", .buildid_dir = global->buildid_dir },
		.events = { .recording = &recorder.opened, .verb = "record" },
		.signals = -1,
	};
	const struct option_group groups[] = { { event_options, &recorder.events },
					       { target_options, &recorder.target },
					       { record_options, &recorder.settings } };
	const struct command_line command = {
		.usage = "plumb record [OPTIONS] [--] [COMMAND [ARGUMENTS]]",
		.summary =
			"Samples a command with all its threads and children, running tasks, or the system.\n"
			"The default event is cycles, or cpu-clock without hardware counters.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first >= 0)
		status = run_recorder(&recorder, argv + first, global->whole_command_line);
	else
		event_list_free(&recorder.events);
	sampling_free(&recorder.settings.sampling);
	target_free(&recorder.target);
	recording_free(&recorder.opened);
	return status;
}
