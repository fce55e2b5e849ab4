#include "base/file.h"
#include "base/text.h"
#include "capture/counting/counter_set.h"
#include "capture/host/host.h"
#include "capture/target/signals.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"
#include "commands/common/event_options.h"
#include "commands/common/target_options.h"
#include "commands/stat/stat_run.h"

#include <fcntl.h>
#include <locale.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_NOT_COUNTED = 255 }; /* as perf's */

static void add_ids(struct buffer *text, const char *what, const struct id_list *ids)
{
	if (!ids->count)
		return;
	buffer_format(text, "%s%s", text->count ? " and " : "", what);
	array_for_each (id, ids)
		buffer_format(text, "%s%d", id == ids->items ? "" : ",", *id);
	array_push(text, '\'');
}

static const char *describe_target(struct stat_settings *settings)
{
	const struct target *target = &settings->target;
	struct buffer text = { 0 };

	if (target->kind == TARGET_COMMAND) {
		for (char **word = settings->command; *word; word++)
			buffer_format(&text, "%s%s", text.count ? " " : "'", *word);
		array_push(&text, '\'');
	} else if (target->kind == TARGET_TASKS) {
		add_ids(&text, "process id '", &target->pids);
		add_ids(&text, "thread id '", &target->tids);
		if (target->user)
			buffer_format(&text, "%suser '%s'", text.count ? " and " : "",
				      target->user);
	} else if (target->cpus_were_chosen) {
		add_ids(&text, "'CPU(s) ", &target->cpus);
	} else {
		buffer_add_text(&text, "'system wide'");
	}
	array_push(&text, '\0');

	const char *kept = recording_keep_text(&settings->recording, (char *)text.items);

	array_free(&text);
	return kept;
}

static const struct stat_event *describe_events(struct stat_settings *settings)
{
	struct recording *recording = &settings->recording;
	const struct target *target = &settings->target;
	struct stat_event *events =
		arena_allocate(&recording->arena, recording->events.count * sizeof *events);

	for (size_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording->events.items[i];
		const struct event_terms *terms = &settings->events.terms.items[i];

		events[i] = (struct stat_event){ event->name, &event->attr, terms->unit,
						 terms->scale, .is_per_core = terms->is_per_core };
		if (settings->merges_kinds && terms->split_from) {
			events[i].name = terms->split_from;
			events[i].joins_previous = i && terms[-1].split_from == terms->split_from;
		}
		if (target->cgroups.count)
			events[i].cgroup = recording_keep_text(
				recording,
				target->cgroups.items[target->cgroups.count > 1 ? i : 0]);
	}
	return events;
}

/* Standard error gets a buffer this way, so that the command's output falls between lines. */
static bool open_output(struct stat_job *job, struct error *error)
{
	const struct stat_settings *settings = job->settings;
	bool is_file =
		settings->output && !text_equals(settings->output, "-") && !settings->is_recorded;
	const struct draft_settings file = { settings->output, .appends = settings->appends };

	if (is_file && !draft_open(&job->file, file, error))
		return false;
	job->out =
		fdopen(fcntl(is_file ? job->file.fd : settings->log_fd, F_DUPFD_CLOEXEC, 3), "w");
	if (!job->out)
		return fail(error, "descriptor %d is not open for writing", settings->log_fd);
	if (is_file && !settings->layout.json)
		fprintf(job->out, "# started on %s\n", ctime(&(time_t){ time(NULL) }));
	return true;
}

static bool print_totals(struct stat_job *job, struct error *error)
{
	if (job->totals.elapsed.count > 0 && !job->settings->quiet)
		stat_text_print(job->out, &job->settings->layout, &job->totals, &job->circumstances,
				job->settings->interval_ms);
	stat_totals_clear(&job->totals);
	return stat_job_flush(job, error);
}

/* If a run fails, those before it are still shown. */
static bool run_all(struct stat_job *job, struct error *error)
{
	uint64_t runs = job->settings->runs;
	bool ran = stat_job_flush(job, error);
	struct error later;

	for (uint64_t run = 0; ran && !job->was_interrupted && (!runs || run < runs); run++)
		ran = stat_run(job, error) && (runs || print_totals(job, error));
	return print_totals(job, ran ? error : &later) && ran;
}

static bool open_recording(struct stat_job *job, struct error *error)
{
	struct stat_settings *settings = job->settings;
	struct recording *recording = &settings->recording;
	const char *path = settings->output ? settings->output : "perf.data";

	if (!recording->events.count)
		return fail(error, "-n leaves nothing to record");
	array_for_each (event, &recording->events) {
		const struct stat_event *shown = &job->totals.events[(*event)->index];

		recording_add_event_id(recording, *event, (*event)->index + UINT64_C(1));
		(*event)->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
		(*event)->attr.read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		(*event)->unit = stat_event_unit(shown);
		(*event)->scale = stat_event_scale(shown);
	}
	recording->has_counts = recording->made_by_plumb = true;
	recording->version = "plumb " PLUMB_VERSION;
	settings->quiet |= text_equals(path, "-");
	job->writer = writer_open(path, recording, NULL, error);
	return job->writer;
}

static bool count(struct stat_job *job, struct error *error)
{
	struct stat_settings *settings = job->settings;

	if (!counter_set_settle_events(&settings->events, &settings->target, error))
		return false;
	if (!open_output(job, error) || !control_open(&settings->target.control, error))
		return false;
	if (settings->is_recorded || settings->layout.rows >= STAT_BY_CPU)
		host_describe(&settings->recording, CLOCK_MONOTONIC);
	if (settings->groups_digits && !settings->layout.separator && !settings->layout.json)
		setlocale(LC_NUMERIC, "");
	settings->layout.subject = describe_target(settings);
	job->totals = (struct stat_totals){ .events = describe_events(settings),
					    .event_count = settings->recording.events.count,
					    .grouping = settings->layout.rows,
					    .is_unscaled = !settings->scales };
	stat_rows_label_cpus(settings->row_choice, &settings->recording, &job->totals.cpu_labels);
	job->signals = signals_catch();
	file_raise_open_limit();
	return (!settings->is_recorded || open_recording(job, error)) && run_all(job, error) &&
	       (!job->writer || writer_finish(job->writer, error));
}

static int run_job(struct stat_settings *settings, int *ending_signal)
{
	struct stat_job job = { .settings = settings,
				.surroundings = workload_surroundings_now(),
				.signals = -1 };
	struct error error;

	if (!stat_settings_settle(settings, &error)) {
		terminal_say(error.message);
		return error.blames_machine ? EXIT_FAILURE : EXIT_USAGE;
	}

	bool counted = count(&job, &error);

	if (!counted)
		terminal_say(error.message);
	if (job.out)
		fclose(job.out);
	draft_close(&job.file);
	writer_free(job.writer);
	array_free(&job.totals.cpu_labels);
	signals_release(job.signals);
	*ending_signal = job.ending_signal;
	return counted ? job.exit_status : EXIT_NOT_COUNTED;
}

static bool names_subcommand(const char *word, const char *name)
{
	return strlen(word) > 2 && text_starts_with(name, word);
}

int command_stat(int argc, char **argv, const struct global_options *global)
{
	bool is_recorded = argc > 1 && names_subcommand(argv[1], "record");

	if (argc > 1 && names_subcommand(argv[1], "report"))
		return command_stat_report(argc - 1, argv + 1, global);
	argc -= is_recorded;
	argv += is_recorded;

	struct stat_settings settings = {
		.is_recorded = is_recorded,
		.events = { .recording = &settings.recording, .verb = "count" },
		.runs = 1,
		.scales = true,
		.groups_digits = true,
		.log_fd = STDERR_FILENO,
	};
	const struct option_group groups[] = {
		{ event_options, &settings.events },   { target_options, &settings.target },
		{ delay_options, &settings.target },   { control_options, &settings.target },
		{ row_options, &settings.row_choice }, { stat_options, &settings }
	};
	const struct command_line command = {
		.global = global,
		.usage = "plumb stat [record] [OPTIONS] [--] [COMMAND [ARGUMENTS]]\n"
			 "       plumb stat report [OPTIONS]",
		.summary =
			"Counts events: in a command, in tasks that are running, or on CPUs.\n"
			"With record, it also stores them in the file of -o (default: perf.data).",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};
	int status, ending_signal = 0;
	int first = options_parse(&command, argc, argv, &status);

	/* As in perf, options may also come before the word. */
	if (first > 1 && first < argc && !settings.is_recorded &&
	    !text_equals(argv[first - 1], "--") && text_equals(argv[first], "record")) {
		settings.is_recorded = true;
		argc -= first;
		argv += first;
		first = options_parse(&command, argc, argv, &status);
	}
	if (first >= 0) {
		for (char **word = global->whole_command_line; *word; word++)
			array_push(&settings.recording.command_line, *word);
		settings.command = first < argc ? argv + first : NULL;
		status = run_job(&settings, &ending_signal);
	}
	stat_settings_free(&settings);
	if (ending_signal)
		signals_die_by(ending_signal);
	return status;
}
