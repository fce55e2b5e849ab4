#include "base/text.h"
#include "commands/common/browsing.h"
#include "perfdata/attr.h"
#include "views/header/record_counts.h"
#include "views/report/report_text.h"
#include "views/report/thread_table.h"
#include "views/tracepoint/tracepoint_text.h"

enum choice { NOT_CHOSEN, CHOSEN_ON, CHOSEN_OFF };

struct report_settings {
	struct profile_settings profile;
	struct report_layout layout;
	enum choice branches;
	bool branch_history;
	bool shows_threads;
	struct thread_totals thread_totals;
	bool stats;
	bool wall;
	struct interface_choice interface;
};

static bool set_graph(void *member, const char *value, struct error *error)
{
	return graph_settings_parse(member, value ? value : "graph", error);
}

static bool set_inverted(void *member, const char *value, struct error *error)
{
	return graph_settings_parse(member, value ? "caller" : "callee", error);
}

/* As in perf, it also sets the threshold of the trees, unless a later -g does. */
static bool set_percent_limit(void *member, const char *value, struct error *error)
{
	struct profile_settings *profile = member;

	if (!option_set_percent(&profile->percent_limit, value, error))
		return false;
	profile->graph.threshold = profile->percent_limit;
	return true;
}

static bool set_choice(void *member, const char *value, struct error *error)
{
	(void)error;
	*(enum choice *)member = value ? CHOSEN_ON : CHOSEN_OFF;
	return true;
}

static bool set_grouping(void *member, const char *value, struct error *error)
{
	(void)error;
	*(enum grouping *)member = value ? GROUPS_OR_ALL_AS_ONE : GROUPS_NONE;
	return true;
}

#define AT(member) offsetof(struct report_settings, member)

static const struct option_spec report_options[] = {
	{ 's', "sort", VALUE_REQUIRED, "KEYS", option_set_sort, AT(profile.sort),
	  "group by these sort keys (default: comm,dso,sym, or trace if all\n"
	  "events are tracepoints); a + in front adds to the default" },
	{ 0, "children", VALUE_NONE, NULL, option_set_flag, AT(profile.children),
	  "add callees' time to their callers (default; or --no-children)" },
	{ 'g', "call-graph", VALUE_UNLESS_OPTION, "SETTINGS", set_graph, AT(profile.graph),
	  "any of: graph|fractal|flat|folded|none, a threshold in percent,\n"
	  "a print limit, caller|callee, function|address|srcline,\n"
	  "percent|period|count, branch\n(default: graph,0.5,caller,function,percent)" },
	{ 'G', "inverted", VALUE_NONE, NULL, set_inverted, AT(profile.graph),
	  "the same as -g caller" },
	{ 'b', "branch-stack", VALUE_NONE, NULL, set_choice, AT(branches),
	  "count the recorded branches, and not the samples\n(default for a file recorded with -b or -j; or --no-branch-stack)" },
	{ 0, "branch-history", VALUE_NONE, NULL, option_set_flag, AT(branch_history),
	  "show the branches that led to each sample" },
	{ 0, "group", VALUE_NONE, NULL, set_grouping, AT(profile.grouping),
	  "show all events side by side, as recorded groups are (or --no-group)" },
	{ 0, "wall", VALUE_NONE, NULL, option_set_flag, AT(wall),
	  "add time off the CPU to time on it, as record --off-cpu stores them" },
	{ 0, "percent-limit", VALUE_REQUIRED, "PERCENT", set_percent_limit, AT(profile),
	  "leave out rows and call paths below this" },
	{ 'n', "show-nr-samples", VALUE_NONE, NULL, option_set_flag, AT(layout.show_samples),
	  "add a column of sample counts" },
	{ 0, "show-total-period", VALUE_NONE, NULL, option_set_flag, AT(layout.show_period),
	  "add a column of event counts" },
	{ 't', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text, AT(layout.separator),
	  "separate columns with this, and do not pad them" },
	{ 'T', "threads", VALUE_NONE, NULL, option_set_flag, AT(shows_threads),
	  "end with each thread's counts, as record --stat stores them" },
	{ 0, "stats", VALUE_NONE, NULL, option_set_flag, AT(stats),
	  "only count the records of each type" },
	{ 0 },
};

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

static bool choose_kind_of_profile(const struct reading *reading, struct report_settings *settings,
				   struct error *error)
{
	const struct recording *recording = reader_recording(reading->reader);
	struct profile_settings *profile = &settings->profile;
	bool has_history = profile->graph.shows_history |= settings->branch_history;

	if (has_history && settings->branches == CHOSEN_ON)
		return fail(error, "-b and --branch-history are different reports; give only one");
	if ((has_history || settings->branches == CHOSEN_ON) &&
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
	profile->print_payloads = tracepoint_text_of_payloads;
	return profile_settle_sort(profile, error);
}

static void print_tally(struct reading *reading, const struct report_settings *settings,
			const struct tally *tally)
{
	struct session *session = reading->session;
	struct profile *profile =
		profile_of_tally(tally, session, &settings->profile, &reading->progress);

	if (!profile->events.count)
		notify(session->notices, "%s has no %s%s", reading->input,
		       settings->profile.counts_branches ? "branches" : "samples",
		       reading->settings.filter.times || reading->settings.filter.cpus.count
			       ? " that pass the filters"
			       : "");

	FILE *out = reading_output(reading);

	if (!reading->header && !reading->quiet)
		fputs("# To display the perf.data header info, please use --header/--header-only options.\n#\n",
		      out);
	report_text_print(out, profile, session, &settings->layout);
	if (reading->settings.thread_totals)
		thread_table_print(out, reading->settings.thread_totals, session->recording);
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

	if (settings->wall)
		settings->profile.grouping = GROUPS_NONE;
	tell_of_keys_without_data(&settings->profile.sort, session);
	settings->profile.diagnosis = reading->quiet ? NULL : &reading->diagnosis;
	settings->layout.quiet = reading->quiet;
	settings->layout.time_ranges = reading->settings.filter.times;

	settings->profile.keeps_threads = settings->profile.times_blocks =
		settings->interface.browses;

	struct tally tally = { 0 };
	bool shown = tally_samples(&tally, session, &settings->profile, error);

	if (shown && settings->interface.browses && tally.entries.count)
		shown = browsing_run(reading, &tally,
				     &(struct browser_settings){ .profile = settings->profile,
								 .layout = settings->layout },
				     error);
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
	session->is_wall_clock = settings->wall;
	session->detail.lines = profile_needs_lines(&settings->profile);
	session->detail.inlines &= !settings->profile.counts_branches;
	session->thread_totals = settings->shows_threads ? &settings->thread_totals : NULL;
	return true;
}

static bool report(struct reading *reading, struct report_settings *settings, struct error *error)
{
	bool wants_text = settings->shows_threads || settings->layout.separator || reading->header;

	if (wants_text && settings->interface.tui)
		return fail(error,
			    "-T, -t and --header are for text, so they cannot go with --tui");
	settings->interface.stdio |= wants_text;
	reading->settings.filtering = settings->stats ? DROPS_ALL : DROPS_BY_TIME_AND_CPU;

	bool has_profile = !reading->header_only && !settings->stats;

	if (!interface_settle(&settings->interface, error) || !reading_open(reading, error) ||
	    (has_profile && !ask_for_profile(reading, settings, error)) ||
	    !reading_start(reading, error))
		return false;
	if (reading->header_only)
		return reading_output(reading);
	if (settings->stats)
		return record_counts_print(reading_output(reading), reading->session, error);

	bool shown = show_profile(reading, settings, error);

	thread_totals_free(&settings->thread_totals);
	return shown;
}

int command_report(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct report_settings settings = {
		.profile = { .sort.adds_to_default = true,
			     .graph.threshold = 0.5,
			     .children = true },
	};
	const struct option_group groups[] = { { report_options, &settings },
					       { interface_options, &settings.interface },
					       { reading_header_options, &reading },
					       { reading_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb report [OPTIONS]",
		.summary = "Shows where the time in a recording went.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.values = { "Sort keys", sort_key_help },
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) >= 0)
		return reading_end(&reading, report(&reading, &settings, &error) ? NULL : &error);
	reading_end(&reading, NULL);
	return status;
}
