#include "base/text.h"
#include "capture/sampling/syscall_events.h"
#include "capture/target/signals.h"
#include "cli/shadowing.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"
#include "commands/common/event_options.h"
#include "commands/common/record_options.h"
#include "commands/common/series_options.h"
#include "commands/common/target_options.h"
#include "record/recorder/recorder.h"
#include "record/recorder/summary.h"
#include "record/sinks/file_series.h"

#include <sys/wait.h>

enum { EXIT_NOT_RECORDED = 255 }; /* as perf's */

struct output_settings {
	struct file_series files;
	bool quiet, is_dry_run;
};

#define AT(member) offsetof(struct output_settings, member)

static const struct option_spec output_options[] = {
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(quiet), "print only errors" },
	{ 0, "dry-run", VALUE_NONE, NULL, option_set_flag, AT(is_dry_run),
	  "check the options, and record nothing" },
	{ 0 },
};

static void print_summary(const struct recorder *recorder, const char *path, uint64_t bytes)
{
	const struct sampling *sampling = &recorder->settings.sampling;
	const struct samplers *samplers = &recorder->samplers;
	const char *why_no_bpf = samplers->side_streams.why_no_stacks.message;
	const struct record_summary summary = {
		.output = path,
		.bytes = bytes,
		.totals = recorder->totals,
		.lost_samples = recorder->losses.samples,
		.lost_other_records = recorder->losses.other_records,
		.dropped_hits = recorder->losses.dropped_hits,
		.late_ticks = recorder->losses.late_ticks,
		.had_full_ring = recorder->losses.had_full_ring,
		.has_stop_reasons = sampling_best_method(sampling) > STACKS_FRAME_POINTERS &&
				    !sampling->keeps_copies,
		.most_bytes_copied = samplers->most_bytes_copied,
		.why_no_bpf = *why_no_bpf ? why_no_bpf : NULL,
		.copy_was_limited = sampling->has_chosen_size,
	};

	record_summary_print(stderr, &summary);
}

static void tell_of_file(const char *path)
{
	fprintf(stderr, "[ plumb record: Dump %s ]\n", path);
}

/* perf ends as its command did, or else by the signal that stopped the recording. */
static int mirror_ending(int status, int ending_signal)
{
	int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : ending_signal;

	if (signal_number)
		signals_die_by(signal_number);
	return signal_number ? 128 + signal_number : WEXITSTATUS(status);
}

static bool add_syscall_events(struct recorder *recorder, struct syscall_table *calls,
			       bool has_command, struct error *error)
{
	struct target *target = &recorder->target;

	if (control_may_turn_off(&target->control))
		return fail(
			error,
			"system calls cannot be paired if their events go off and on\n  Give -D one number, and no --control.");
	recorder->settings.sampling.augments_args = syscall_table_init_for_host(calls);
	if (!syscall_events_add(&recorder->events, &recorder->settings.sampling, calls, error))
		return false;
	if (!target_check_cpus(target, error))
		return false;
	if (target_takes_all_tasks(target, has_command)) {
		event_list_exclude_self(&recorder->events);
		target->all_cpus = true;
	}
	recorder->settings.syscall_cpus = target->cpus;
	target->cpus = (struct id_list){ 0 };
	return true;
}

/* `calls` is NULL unless system calls are recorded too. */
static int record_to_file(struct recorder *recorder, struct output_settings *output,
			  struct syscall_table *calls, const struct record_preset *preset,
			  char **command)
{
	struct progress progress = { .step = "Keeping copies of the binaries" };
	struct error error;

	recorder->notices = output->quiet ? NULL : &terminal_notices;
	output->files.tell_of_file = output->quiet ? NULL : tell_of_file;

	bool recorded =
		file_series_settle(&output->files, recorder, &error) &&
		(!preset->add_events || preset->add_events(recorder, &error)) &&
		(!preset->prepare || preset->prepare(recorder, preset->settings, &error)) &&
		(!calls || add_syscall_events(recorder, calls, *command, &error)) &&
		recorder_prepare(recorder, command, file_series_sink(&output->files), &error) &&
		recorder_start(recorder, &error) && recorder_run(recorder, &error);

	if (!output->quiet)
		terminal_show_progress(&progress);
	file_series_close(&output->files);
	recorder_close(recorder, !recorded);
	terminal_hide_progress();
	if (!recorded)
		terminal_say(error.message);

	int status = recorder_end(recorder);
	int ending_signal = recorder->ending_signal;

	if (recorded && recorder->notices)
		print_summary(recorder, output->files.latest_path, output->files.bytes);
	file_series_free(&output->files);
	recorder_free(recorder);
	return recorded ? mirror_ending(status, ending_signal) : EXIT_NOT_RECORDED;
}

/* The configuration says what -g means. */
static bool choose_configured_stacks(struct stack_choice *choice, const struct config *config)
{
	const struct config_entry *mode = config_find(config, "call-graph.record-mode");
	const struct config_entry *size = config_find(config, "call-graph.dump-size");
	struct error error, cause;

	mode = mode ? mode : config_find(config, "record.call-graph");
	if (!mode || choice->method == STACKS_NONE || choice->was_named)
		return true;

	bool has_size = size && text_equals(mode->value, "dwarf");
	char *text = format_string("%s%s%s", mode->value, has_size ? "," : "",
				   has_size ? size->value : "");
	bool parsed = stack_choice_parse(choice, text, &cause);

	free(text);
	if (!parsed) {
		error_set(&error, "%s in %s: %.700s", mode->key, mode->path, cause.message);
		terminal_say(error.message);
	}
	return parsed;
}

/* Its first group is a preset's. */
static int parse(const struct command_line *command, int argc, char **argv, int *status)
{
	const struct option_group *groups = command->groups;
	struct arena arena = { 0 };
	struct option_group *shadowed =
		arena_copy(&arena, groups, command->group_count * sizeof *groups);
	struct command_line line = *command;

	option_groups_shadow(shadowed, line.group_count, &arena);
	line.groups = shadowed;

	int first = options_parse(&line, argc, argv, status);

	arena_free(&arena);
	if (first <= 0 || first == argc || !groups->settings || *argv[first] != '-')
		return first;
	line.groups = groups + 1;
	line.group_count--;

	int later = options_parse(&line, argc - first + 1, argv + first - 1, status);

	return later < 0 ? later : first - 1 + later;
}

static int record(int argc, char **argv, const struct global_options *global,
		  const struct record_preset *preset, struct syscall_table *calls)
{
	struct recorder recorder;
	struct output_settings output = { .files.settings.path = "perf.data" };
	static const struct option_spec no_options[] = { { 0 } };
	const struct option_group groups[] = { { preset->options ? preset->options : no_options,
						 preset->settings },
					       { event_options, &recorder.events },
					       { target_options, &recorder.target },
					       { delay_options, &recorder.target },
					       { control_options, &recorder.target },
					       { record_options, &recorder.settings },
					       { record_content_options, &recorder.settings },
					       { series_options, &output.files.settings },
					       { output_options, &output },
					       { record_other_options, &recorder.settings } };
	const struct command_line command = { .global = global,
					      .usage = preset->usage,
					      .summary = preset->summary,
					      .groups = groups,
					      .group_count = COUNT_OF(groups),
					      .takes_operands = true };
	int status;

	recorder_init(&recorder, global->whole_command_line, global->buildid_dir);

	int first = parse(&command, argc, argv, &status);

	if (first >= 0 &&
	    !choose_configured_stacks(&recorder.settings.sampling.stacks.choice, &global->config))
		status = EXIT_USAGE;
	else if (first >= 0 && !output.is_dry_run)
		return record_to_file(&recorder, &output, calls, preset, argv + first);
	recorder_free(&recorder);
	return status;
}

int command_record(int argc, char **argv, const struct global_options *global)
{
	const struct record_preset preset = {
		.usage = "plumb record [OPTIONS] [--] [COMMAND [ARGUMENTS]]",
		.summary =
			"Samples a command with all its threads and children, running tasks, or the system.\n"
			"The default event is cycles, or cpu-clock without hardware counters.",
	};

	return record(argc, argv, global, &preset, NULL);
}

int command_record_with(int argc, char **argv, const struct global_options *global,
			const struct record_preset *preset)
{
	return record(argc, argv, global, preset, NULL);
}

int command_trace_record(int argc, char **argv, const struct global_options *global)
{
	const struct record_preset preset = {
		.usage = "plumb trace record [OPTIONS] [--] [COMMAND [ARGUMENTS]]",
		.summary = "Records all system calls, and any other events, for `plumb trace -i`.",
	};
	struct syscall_table calls = { 0 };
	int status = record(argc, argv, global, &preset, &calls);

	syscall_table_free(&calls);
	return status;
}
