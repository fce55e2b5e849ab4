#include "commands/report/report.h"

#include "analysis/memory/sample_data.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/shadowing.h"
#include "commands/report/report_summary.h"
#include "perfdata/attr.h"
#include "views/header/record_counts.h"
#include "views/header/record_text.h"
#include "views/header/task_list.h"
#include "views/report/block_table.h"
#include "views/report/critical_path_text.h"
#include "views/report/report_text.h"
#include "views/report/thread_table.h"

enum { FIRST_ROWS_MS = 150 };

/* A file that was not finished does not say what it was recorded for, but its events do. */
static bool counts_branches_by_default(const struct reader *reader)
{
	const struct recording *recording = reader_recording(reader);
	const struct file_layout *layout = reader_layout(reader);

	if (layout->is_pipe || !recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK))
		return false;
	if (layout->state == FILE_WHOLE)
		return recording->is_about_branches;
	array_for_each (event, &recording->events)
		if (event_has_call_branches(*event))
			return false;
	return true;
}

/* Whole system calls are about where they were made, like samples of time. */
static bool has_only_tracepoints(const struct recording *recording)
{
	array_for_each (event, &recording->events)
		if ((*event)->attr.type != PERF_TYPE_TRACEPOINT || (*event)->has_whole_syscalls)
			return false;
	return recording_has_field(recording, PERF_SAMPLE_RAW);
}

static bool has_only_page_faults(const struct recording *recording)
{
	array_for_each (event, &recording->events)
		if (!attr_is_page_fault(&(*event)->attr) &&
		    !attr_is_software(&(*event)->attr, PERF_COUNT_SW_DUMMY))
			return false;
	return true;
}

static bool settle_latency(const struct reading *reading, struct report_settings *settings,
			   struct error *error)
{
	const struct sort_order *sort = &settings->view.shown.profile.sort;
	const char *const keys[] = { "latency", "latency_children", "parallelism" };
	struct measure_choice *measures = &settings->view.measures;
	bool is_asked_for = measures->latency_first || reading->settings.filter.parallelisms;

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		is_asked_for |= key_list_has(&sort->sorted_by, sort_key_named(keys[i])) ||
				key_list_has(&sort->fields, sort_key_named(keys[i]));
	measures->latency = recording_has_switches(reader_recording(reading->reader));
	return measures->latency || !is_asked_for ||
	       fail(error, "%s does not say when its threads ran\n  Record with --latency.",
		    reading_name(reading));
}

static bool choose_profile_of_data(const struct reading *reading, struct report_settings *settings,
				   struct error *error)
{
	const struct recording *recording = reader_recording(reading->reader);
	struct profile_settings *profile = &settings->view.shown.profile;
	struct buffer keys = { 0 };

	if (!recording_has_field(recording, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC) ||
	    profile->counts_branches)
		return fail(
			error,
			"%s has no samples of data\n  Record with `plumb mem record`, or with -d.",
			reading_name(reading));
	profile->children = false;
	/* A page fault has no source and no latency, so those columns would say nothing. */
	if (settings->shows_types)
		buffer_add_text(&keys,
				has_only_page_faults(recording) ? "type" : "mem,snoop,tlb,type");
	else if (has_only_page_faults(recording))
		buffer_add_text(&keys, "sym,dso,dso_daddr");
	else
		buffer_format(
			&keys,
			"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked%s",
			recording_has_field(recording, PERF_SAMPLE_WEIGHT_STRUCT)
				? ",local_ins_lat,local_retire_lat"
				: "");
	buffer_format(&keys, "%s%s", settings->shows_physical ? ",phys_daddr" : "",
		      settings->shows_page_sizes ? ",data_page_size" : "");

	bool is_settled = view_settings_settle(&settings->view, buffer_text(&keys), error);

	array_free(&keys);
	return is_settled;
}

static bool choose_kind_of_profile(const struct reading *reading, struct report_settings *settings,
				   struct error *error)
{
	const struct recording *recording = reader_recording(reading->reader);
	struct profile_settings *profile = &settings->view.shown.profile;
	bool has_history = profile->graph.shows_history |= settings->branch_history;

	if (has_history && settings->branches == CHOSEN_ON)
		return fail(error, "-b and --branch-history are different reports; give only one");
	if ((has_history || settings->branches == CHOSEN_ON || settings->total_cycles) &&
	    !recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK))
		return fail(error, "%s has no branch records\n  Record with -b or -j.",
			    reading->input);
	profile->counts_branches =
		settings->branches == CHOSEN_ON || (!settings->branches && !has_history &&
						    counts_branches_by_default(reading->reader));
	if (settings->branch_history && profile->graph.key == KEY_FUNCTION)
		profile->graph.key = KEY_ADDRESS;
	/* As in perf, a history starts with its oldest branch, even if it has no callers. */
	if (has_history && profile_starts_at_callers(profile))
		profile->graph.order = ORDER_CALLER;
	if (profile->counts_branches || !recording_has_field(recording, SAMPLE_STACK_FIELDS)) {
		profile->children = false;
		if (!has_history)
			profile->graph.style = GRAPH_NONE;
	}
	profile->is_of_tracepoints = has_only_tracepoints(recording);

	if (settings->view.shown.layout.is_by_weight)
		return choose_profile_of_data(reading, settings, error);

	/* With children, it would split each caller's row. */
	bool shows_causes = reading_is_by_wall(reading) && !profile->children;

	return settle_latency(reading, settings, error) &&
	       view_settings_settle(&settings->view, shows_causes ? "cause,comm,dso,symbol" : NULL,
				    error);
}

static void print_tally(struct reading *reading, const struct report_settings *settings,
			const struct tally *tally)
{
	struct session *session = reading->session;
	struct profile *profile =
		profile_of_tally(tally, session, &settings->view.shown.profile, &reading->progress);

	if (!profile->events.count)
		notify(session->notices, "%s has no %s%s", reading->input,
		       settings->view.shown.profile.counts_branches ? "branches" : "samples",
		       reading->settings.filter.times || reading->settings.filter.cpus.count
			       ? " that pass the filters"
			       : "");

	FILE *out = reading_output(reading);

	if (!reading->header && !reading->quiet)
		fputs("# To display the perf.data header info, please use --header/--header-only options.\n#\n",
		      out);
	report_text_print(out, profile, session, &settings->view.shown.layout);
	if (reading->settings.thread_totals)
		thread_table_print(out, reading->settings.thread_totals, session->recording,
				   settings->lists_counts);
	profile_free(profile);
}

static void tell_of_keys_without_data(const struct sort_order *sort, const struct session *session)
{
	for (size_t i = 0; i < sort->count; i++) {
		const struct sort_key *key = sort->keys[i];

		if (key->needs && !recording_has_field(session->recording, key->needs))
			notify(session->notices,
			       "cannot sort by '%s': the samples do not have it%s", key->name,
			       sample_field_advice(key->needs));
	}
}

static bool show_profile(struct reading *reading, struct report_settings *settings,
			 struct error *error)
{
	struct session *session = reading->session;

	if (reading_is_by_wall(reading))
		settings->view.shown.profile.grouping = GROUPS_NONE;
	if (settings->view.shown.layout.is_by_weight)
		session_add_stage(session, sample_weights_stage());
	tell_of_keys_without_data(&settings->view.shown.profile.sort, session);
	settings->view.shown.profile.diagnosis = reading->quiet ? NULL : &reading->diagnosis;
	settings->view.shown.layout.quiet = reading->quiet;
	settings->view.shown.layout.time_ranges = reading->settings.filter.times;

	settings->view.shown.profile.keeps_threads = settings->interface.browses;
	settings->view.shown.profile.times_blocks =
		settings->interface.browses || settings->total_cycles;
	settings->view.shown.layout.has_colours &= !settings->interface.browses;

	struct tally tally = { 0 };
	/* The browser shows the start of a large file while it reads the rest. */
	uint64_t deadline = settings->interface.browses && reading->progress.total
				    ? clock_ns(CLOCK_MONOTONIC) + FIRST_ROWS_MS * NS_PER_MS
				    : UINT64_MAX;
	enum read_result result = tally_samples_until(
		&tally, session, &settings->view.shown.profile, deadline, error);
	bool shown = result != READ_FAILED;

	if (shown && settings->total_cycles)
		block_table_print(reading_output(reading), &tally, session,
				  settings->view.shown.profile.percent_limit);
	else if (shown && settings->interface.browses &&
		 (tally.entries.count || result == READ_ONE))
		shown = browsing_run(reading, &tally, result, &settings->view.shown, error);
	else if (shown)
		print_tally(reading, settings, &tally);
	tally_free(&tally);
	return shown;
}

static bool ask_for_profile(struct reading *reading, struct report_settings *settings,
			    struct error *error)
{
	struct session_settings *session = &reading->settings;

	if (!choose_kind_of_profile(reading, settings, error))
		return false;
	session->waits = reading->wakers ? WAITS_WITH_WAKERS : WAITS_AT_PLACES;
	session->detail.lines = profile_needs_lines(&settings->view.shown.profile);
	session->detail.inlines &= !settings->view.shown.profile.counts_branches;
	session->thread_totals = settings->shows_threads ? &settings->thread_totals : NULL;
	return true;
}

static bool print_records(struct reading *reading, const struct report_settings *settings,
			  struct error *error)
{
	FILE *out = reading_output(reading);

	if (reading->header_only)
		return true;
	if (settings->stats)
		return record_counts_print(out, reading->session, !settings->skips_empty, error);
	if (!settings->dumps)
		return task_list_print(out, reading->session, settings->mappings, error);
	if (!record_text_dump(out, reading->session, reading->input, error))
		return false;
	record_counts_print_types(out, reading->session, false);
	return true;
}

static bool print_critical_path(struct reading *reading, double percent_limit, struct error *error)
{
	struct timeline timeline = { 0 };
	struct resolved_sample resolved;
	enum read_result result;

	reading->settings.waits = WAITS_AT_PLACES;
	if (!reading_start(reading, error) || !timeline_attach(&timeline, reading->session, error))
		return false;
	while ((result = session_next(reading->session, &resolved, error)) == READ_ONE)
		;
	if (result == READ_END) {
		timeline_finish(&timeline);
		session_symbolize(reading->session, &reading->progress);
		critical_path_print(reading_output(reading), &timeline,
				    percent_limit > 0 ? percent_limit : 1);
	}
	timeline_free(&timeline);
	return result == READ_END;
}

static bool is_about_records(const struct report_settings *settings)
{
	return settings->reading.header_only || settings->stats || settings->dumps ||
	       settings->tasks || settings->mappings;
}

static bool open_recording(struct report_settings *settings, struct error *error)
{
	struct reading *reading = &settings->reading;
	const struct report_layout *layout = &settings->view.shown.layout;
	bool wants_text = settings->shows_threads || layout->separator || reading->header ||
			  layout->is_hierarchy || settings->total_cycles ||
			  settings->critical_path || settings->summary || settings->json;

	if (wants_text && settings->interface.tui)
		return fail(
			error,
			"-T, -t, -H, --header, --total-cycles, --critical-path, --summary and --json are for text, so they cannot go with --tui");
	settings->interface.stdio |= wants_text;
	if (!report_summary_check(settings, error))
		return false;
	reading->settings.filtering = settings->stats ? DROPS_ALL : DROPS_BY_TIME_AND_CPU;
	reading->passes_all = reading->passes_metadata = settings->dumps;
	if (!is_about_records(settings) || (settings->stats && reading->itrace.is_given))
		reading->itrace.usual_letters =
			settings->summary || settings->json ? ITRACE_OF_STACKS : "iyxwpeg";
	return interface_settle(&settings->interface, error) && reading_open(reading, error);
}

bool report_show(struct report_settings *settings, struct error *error)
{
	struct reading *reading = &settings->reading;

	if (is_about_records(settings))
		return reading_start(reading, error) && print_records(reading, settings, error);
	if (settings->summary || settings->json)
		return report_summary(reading, settings->json, error);
	if (settings->critical_path)
		return print_critical_path(reading, settings->view.shown.profile.percent_limit,
					   error);
	return ask_for_profile(reading, settings, error) && reading_start(reading, error) &&
	       show_profile(reading, settings, error);
}

void report_settings_init(struct report_settings *settings, const struct global_options *global)
{
	*settings = (struct report_settings){
		reading_defaults(global),
		.view.shown.profile = { .sort.field_keys = &settings->reading.paths,
					.graph.threshold = 0.5,
					.children = true },
		.skips_empty = true,
	};
}

int report_run(struct report_settings *settings, const struct report_preset *preset, int argc,
	       char **argv, const struct global_options *global)
{
	struct reading *reading = &settings->reading;
	struct option_group groups[] = { { preset->options, settings },
					 { report_options, settings },
					 { row_view_options, &settings->view },
					 { interface_options, &settings->interface },
					 { reading_wall_options, reading },
					 { reading_header_options, reading },
					 { reading_options, reading },
					 { reading_switch_options, reading },
					 { annotation_options, &settings->view.shown.annotation },
					 { reading_itrace_options, reading },
					 { reading_other_options, reading } };
	const struct command_line command = {
		.global = global,
		.usage = preset->usage,
		.summary = preset->summary,
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.values = { "Sort keys", sort_key_help },
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct error error;
	int status;

	option_groups_shadow(groups, COUNT_OF(groups), &reading->paths);

	int first = options_parse(&command, argc, argv, &status);
	bool has_failed = first >= 0;

	if (first >= 0 && first < argc)
		reading->settings.filter.part_of_symbol = argv[first];
	if (first >= 0 && first < argc &&
	    (first + 1 < argc || text_ends_with(argv[first], ".data"))) {
		error_set(&error, "'%s' is not an option of report\n  To name a recording, use -i.",
			  argv[argc - 1]);
		status = EXIT_USAGE;
	} else if (first >= 0 && open_recording(settings, &error)) {
		/* Only the recording can tell a tracepoint's field from a mistake. */
		if (!sort_order_check_fields(&settings->view.shown.profile.sort,
					     reader_recording(reading->reader), &error))
			status = EXIT_USAGE;
		else
			has_failed = !(preset->run ? preset->run : report_show)(settings, &error);
	}
	thread_totals_free(&settings->thread_totals);
	view_settings_free(&settings->view);
	return reading_end(reading, has_failed ? &error : NULL) && !status ? EXIT_FAILURE : status;
}

int command_report(int argc, char **argv, const struct global_options *global)
{
	static const struct option_spec no_options[] = { { 0 } };
	const struct report_preset preset = { "plumb report [OPTIONS] [PART OF A FUNCTION'S NAME]",
					      "Shows where the time in a recording went.",
					      .options = no_options };
	struct report_settings settings;

	report_settings_init(&settings, global);
	return report_run(&settings, &preset, argc, argv, global);
}
