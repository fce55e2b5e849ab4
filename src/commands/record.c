#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/buildid_cache.h"
#include "capture/collector.h"
#include "capture/event_list.h"
#include "capture/host.h"
#include "capture/workload.h"
#include "commands/commands.h"
#include "commands/record_options.h"
#include "commands/signals.h"
#include "commands/terminal.h"
#include "perfdata/writer.h"
#include "unwind/arch.h"
#include "views/attr_text.h"
#include "views/record_summary.h"

#include <sys/wait.h>

enum {
	EXIT_NOT_RECORDED = 255, /* as perf's */
	DEFAULT_FREQUENCY = 4000,
	/* A recorder that is killed loses at most these two intervals. */
	DRAIN_INTERVAL_MS = 200,
	FLUSH_INTERVAL_MS = 200,
	FLUSH_AT_BYTES = 1024 * 1024,
	/* Beside a frame-pointer chain, enough for the innermost frames, which often have none. */
	FRAME_POINTER_COPY = 1024,
};

struct recorder {
	struct record_settings *settings;
	const struct notices *notices;
	struct recording opened, stored;
	struct event_list events;
	struct workload workload;
	struct channels channels;
	struct writer *writer;
	struct store *store;
	char *buildid_root;
	int signals;
	int ending_signal;
	struct record_summary summary;
};

static bool choose_branches(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = recorder->settings;
	struct sampling *sampling = &settings->sampling;
	bool has_only_levels = sampling->branch_filter &&
			       !(sampling->branch_filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL);

	if (settings->any_branch && sampling->branch_filter)
		return fail(error, "-b and -j both say which branches to record; give only one");
	if (settings->any_branch || has_only_levels)
		sampling->branch_filter |= PERF_SAMPLE_BRANCH_ANY;
	recorder->stored.is_about_branches = sampling->branch_filter;
	if (sampling->stacks != STACKS_LBR)
		return true;
	if (sampling->branch_filter) {
		notify(recorder->notices,
		       "the hardware cannot record both branches and calls, so stacks follow frame pointers");
		sampling->stacks = STACKS_FRAME_POINTERS;
		return true;
	}
	if (settings->max_stack)
		return fail(
			error,
			"--max-stack cannot cut LBR call stacks\n  Give it to report or script instead.");
	array_for_each (event, &recorder->opened.events)
		if ((*event)->attr.exclude_user)
			return fail(
				error,
				"LBR call stacks are of user code, which '%s' leaves out\n  Use -g.",
				(*event)->name);
	return true;
}

static bool choose_stack_method(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = recorder->settings;
	struct sampling *sampling = &settings->sampling;
	const struct arch *arch = arch_of_machine(recorder->stored.arch, PERF_SAMPLE_REGS_ABI_64);

	if (sampling->stacks == STACKS_NONE && (settings->max_stack || settings->no_unwind))
		return fail(error, "--%s is about stacks, and none are being recorded\n  Add -g.",
			    settings->no_unwind ? "no-unwind" : "max-stack");
	if (settings->no_unwind && settings->max_stack)
		return fail(
			error,
			"--max-stack cannot cut stacks that --no-unwind leaves as they are\n  Give it to report or script instead.");
	if (!arch && sampling->stacks > STACKS_FRAME_POINTERS) {
		notify(recorder->notices, "plumb cannot unwind on %s, so it follows frame pointers",
		       recorder->stored.arch);
		sampling->stacks = STACKS_FRAME_POINTERS;
	}
	if (sampling->stacks == STACKS_FRAME_POINTERS)
		sampling->copy_size = arch && !settings->no_unwind ? FRAME_POINTER_COPY : 0;
	if (settings->no_unwind && sampling->copy_size > LARGEST_KERNEL_COPY)
		return fail(error, "--no-unwind can store at most %d bytes of a stack",
			    LARGEST_KERNEL_COPY);
	if (settings->no_unwind && sampling->stacks == STACKS_BPF_COPY)
		sampling->stacks = STACKS_KERNEL_COPY;
	sampling->register_mask = arch ? arch_perf_register_mask(arch) : 0;
	recorder->summary.copy_was_limited =
		sampling->copy_size && sampling->stacks != STACKS_FRAME_POINTERS;
	return true;
}

static bool open_events(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = recorder->settings;
	struct sampling *sampling = &settings->sampling;
	bool is_default = !settings->events.count;

	recorder->events = (struct event_list){ .recording = &recorder->opened, .verb = "record" };
	if (is_default)
		array_push(&settings->events, "cycles");
	array_for_each (list, &settings->events)
		if (!event_list_add(&recorder->events, *list, error))
			return false;
	if (sampling->period && sampling->frequency)
		return fail(error, "-F and -c both say how often to sample; give only one");
	sampling_settle_frequency(sampling, DEFAULT_FREQUENCY, recorder->notices);
	sampling->events_were_chosen = !is_default;
	if (!choose_branches(recorder, error) || !choose_stack_method(recorder, error))
		return false;

	bool opened = channels_open(&recorder->channels, &recorder->events, sampling,
				    recorder->workload.pid, recorder->notices, error);

	if (settings->verbose)
		array_for_each (event, &recorder->opened.events)
			attr_text_print_table(stderr, &(*event)->attr);
	return opened;
}

static void describe_stored_events(struct recorder *recorder)
{
	array_for_each (entry, &recorder->opened.events) {
		const struct event *opened = *entry;
		struct event *stored = recording_add_event(&recorder->stored, &opened->attr);

		stored->name = opened->name;
		array_for_each (id, &opened->ids)
			recording_add_event_id(&recorder->stored, stored, *id);
		stored->resolved_chains = event_has_stacks(opened) &&
					  !recorder->settings->no_unwind &&
					  recorder->settings->sampling.stacks != STACKS_LBR;
		if (stored->resolved_chains)
			sample_attr_after_unwinding(&stored->attr);
	}
}

static void take_kernel_mapping(void *store, const struct mapped_file *mapping)
{
	store_mapping(store, mapping);
}

static bool open_output(struct recorder *recorder, char **command_line, struct error *error)
{
	const struct record_settings *settings = recorder->settings;
	struct recording *stored = &recorder->stored;

	describe_stored_events(recorder);
	stored->version = "plumb " PLUMB_VERSION;
	stored->compression.level = settings->compression_level;
	for (; *command_line; command_line++)
		array_push(&stored->command_line, *command_line);
	recorder->writer = writer_open(settings->output, stored, error);
	if (!recorder->writer)
		return false;
	recorder->buildid_root =
		settings->no_buildid_cache ? NULL : buildid_cache_root(settings->buildid_dir);
	recorder->store =
		store_new(stored, writer_records(recorder->writer),
			  &(struct store_settings){ recorder->buildid_root,
						    settings->max_stack
							    ? size_min((size_t)settings->max_stack,
								       MOST_STORED_FRAMES)
							    : MOST_STORED_FRAMES });
	array_for_each (event, &stored->events) {
		if (!(*event)->attr.exclude_kernel) {
			host_for_each_kernel_mapping(take_kernel_mapping, recorder->store);
			break;
		}
	}
	/* A sample can come before the kernel has named the new program. */
	store_name(recorder->store, recorder->workload.pid,
		   text_base_name(recorder->workload.name));
	return true;
}

static void take_sample(void *store, const struct sample *sample, const struct record *record)
{
	store_sample(store, sample, record);
}

static void take_record(void *store, const struct record *record)
{
	store_record(store, record);
}

static bool collect_until_done(struct recorder *recorder, struct error *error)
{
	const struct record_sink sink = { recorder->store, take_sample, take_record };
	struct collector *collector =
		collector_new(&recorder->channels, &recorder->opened, &sink, recorder->signals);
	uint64_t flushed_at = 0;
	bool written = true;

	for (bool done = workload_has_ended(&recorder->workload); written && !done;) {
		if (collector_wait(collector, DRAIN_INTERVAL_MS)) {
			recorder->ending_signal = signals_take(recorder->signals);
			done = workload_has_ended(&recorder->workload) || recorder->ending_signal;
		}
		collector_drain(collector);

		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now - flushed_at >= FLUSH_INTERVAL_MS * NS_PER_MS ||
		    writer_records(recorder->writer)->count >= FLUSH_AT_BYTES) {
			written = writer_flush(recorder->writer, error);
			flushed_at = now;
		}
	}

	struct collector_losses losses = collector_finish(collector);

	collector_free(collector);
	recorder->summary.lost_samples = losses.samples;
	recorder->summary.lost_other_records = losses.other_records;
	return written && writer_finish(recorder->writer, error);
}

static bool record(struct recorder *recorder, char **command, char **command_line,
		   struct error *error)
{
	host_describe(&recorder->stored);
	if (!workload_prepare(&recorder->workload, command,
			      text_equals(recorder->settings->output, "-"), error))
		return false;
	recorder->signals = signals_catch();
	file_raise_open_limit();
	if (!open_events(recorder, error) || !open_output(recorder, command_line, error))
		return false;
	if (!workload_start(&recorder->workload, error)) {
		writer_undo(recorder->writer);
		return false;
	}
	if (collect_until_done(recorder, error))
		return true;

	struct error cause = *error;

	return fail(error, "%.800s\n  Recording has stopped. What was written before can be read.",
		    cause.message);
}

static void print_summary(struct recorder *recorder)
{
	struct record_summary *summary = &recorder->summary;
	const struct channels *channels = &recorder->channels;

	summary->output = recorder->settings->output;
	summary->bytes = writer_bytes_written(recorder->writer);
	summary->has_stop_reasons = recorder->settings->sampling.stacks > STACKS_FRAME_POINTERS &&
				    !recorder->settings->no_unwind;
	summary->most_bytes_copied = channels->most_bytes_copied;
	summary->why_no_bpf = *channels->why_no_bpf.message ? channels->why_no_bpf.message : NULL;
	record_summary_print(stderr, summary);
}

static void finish_store(struct recorder *recorder)
{
	struct progress progress = { .step = "Keeping copies of the binaries" };
	struct error error;

	recorder->summary.totals = *store_totals(recorder->store);
	if (recorder->notices)
		terminal_show_progress(&progress);
	if (!store_finish(recorder->store, &error))
		notify(recorder->notices,
		       "%s\n  Names will be missing for any that change. See --buildid-dir.",
		       error.message);
	terminal_hide_progress();
}

/* perf ends as its command did, or else by the signal that stopped the recording. */
static int mirror_ending(const struct recorder *recorder)
{
	int status = recorder->workload.status;
	int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : recorder->ending_signal;

	if (signal_number)
		signals_die_by(signal_number);
	return signal_number ? 128 + signal_number : WEXITSTATUS(status);
}

static int run_recorder(struct record_settings *settings, char **command, char **command_line)
{
	struct recorder recorder = { .settings = settings,
				     .notices = settings->quiet ? NULL : &terminal_notices,
				     .signals = -1 };
	struct error error;
	bool recorded = record(&recorder, command, command_line, &error);

	if (!recorded)
		terminal_say(error.message);
	channels_close(&recorder.channels);
	if (recorder.store)
		finish_store(&recorder);
	/* From here a second Ctrl-C works, in case the command will not end. */
	signals_release(recorder.signals);
	workload_end(&recorder.workload);
	if (recorded && !settings->quiet)
		print_summary(&recorder);
	writer_free(recorder.writer);
	free(recorder.buildid_root);
	event_list_free(&recorder.events);
	recording_free(&recorder.stored);
	recording_free(&recorder.opened);
	return recorded ? mirror_ending(&recorder) : EXIT_NOT_RECORDED;
}

int command_record(int argc, char **argv, const struct global_options *global)
{
	struct record_settings settings = { .output = "perf.data",
					    .buildid_dir = global->buildid_dir };
	const struct command_line command = {
		.usage = "plumb record [OPTIONS] [--] COMMAND [ARGUMENTS]",
		.summary = "Runs a command, and samples it with all its threads and children.",
		.groups = &(struct option_group){ record_options, &settings },
		.group_count = 1,
		.takes_operands = true,
	};
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first == argc) {
		terminal_say(
			"record needs a command to run\n  For example: plumb record -g -- make");
		status = EXIT_USAGE;
	} else if (first >= 0) {
		status = run_recorder(&settings, argv + first, global->whole_command_line);
	}
	array_free(&settings.events);
	return status;
}
