#include "base/text.h"
#include "commands/reading.h"
#include "views/header_text.h"
#include "views/report_text.h"

struct report_settings {
	struct profile_settings profile;
	struct report_layout layout;
	bool stats;
	bool stdio;
};

static bool set_sort(void *member, const char *value, struct error *error)
{
	return sort_order_parse(member, value, error);
}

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

	if (!text_to_percent(value, &profile->percent_limit))
		return fail(error, "'%s' is not a percentage from 0 to 100", value);
	profile->graph.threshold = profile->percent_limit;
	return true;
}

#define AT(member) offsetof(struct report_settings, member)

static const struct option_spec report_options[] = {
	{ 0, "stdio", VALUE_NONE, NULL, option_set_flag, AT(stdio),
	  "print text, which is what report does" },
	{ 's', "sort", VALUE_REQUIRED, "KEYS", set_sort, AT(profile.sort),
	  "group by comm, pid, tid, tgid, cpu, dso, sym, srcline, srcfile\n(default: comm,dso,sym)" },
	{ 0, "children", VALUE_NONE, NULL, option_set_flag, AT(profile.children),
	  "add callees' time to their callers (default; or --no-children)" },
	{ 'g', "call-graph", VALUE_UNLESS_OPTION, "SETTINGS", set_graph, AT(profile.graph),
	  "any of: graph|fractal|flat|folded|none, a threshold in percent,\n"
	  "a print limit, caller|callee, function|address|srcline,\n"
	  "percent|period|count (default: graph,0.5,caller,function,percent)" },
	{ 'G', "inverted", VALUE_NONE, NULL, set_inverted, AT(profile.graph),
	  "the same as -g caller" },
	{ 0, "percent-limit", VALUE_REQUIRED, "PERCENT", set_percent_limit, AT(profile),
	  "leave out rows and branches below this" },
	{ 'n', "show-nr-samples", VALUE_NONE, NULL, option_set_flag, AT(layout.show_samples),
	  "add a column of sample counts" },
	{ 0, "show-total-period", VALUE_NONE, NULL, option_set_flag, AT(layout.show_period),
	  "add a column of event counts" },
	{ 't', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text, AT(layout.separator),
	  "separate columns with this, and do not pad them" },
	{ 0, "stats", VALUE_NONE, NULL, option_set_flag, AT(stats),
	  "only count the records of each type" },
	{ 0 },
};

static bool print_profile(struct reading *reading, struct report_settings *settings,
			  struct error *error)
{
	struct session *session = reading->session;

	if (!recording_has_field(session->recording, SAMPLE_STACK_FIELDS)) {
		settings->profile.children = false;
		settings->profile.graph.style = GRAPH_NONE;
	}
	if (sort_order_has(&settings->profile.sort, SORT_CPU) &&
	    !recording_has_field(session->recording, PERF_SAMPLE_CPU))
		notify(session->notices,
		       "the samples do not say which CPU they are from\n  Record with --sample-cpu.");
	session->locations->detail.lines = profile_needs_lines(&settings->profile);
	settings->layout.quiet = reading->quiet;
	settings->layout.time_ranges = reading->time_ranges;

	struct profile *profile =
		profile_build(session, &settings->profile, &reading->progress, error);

	if (!profile)
		return false;
	if (!profile->events.count)
		notify(session->notices, "%s has no samples%s", reading->input,
		       reading->time_ranges || reading->cpus.count ? " that pass the filters" : "");

	FILE *out = reading_output(reading);

	if (!reading->header && !reading->quiet)
		fputs("# To display the perf.data header info, please use --header/--header-only options.\n#\n",
		      out);
	report_text_print(out, profile, session, &settings->layout);
	profile_free(profile);
	return true;
}

static bool report(struct reading *reading, struct report_settings *settings, struct error *error)
{
	if (!reading_begin(reading, error))
		return false;
	if (reading->header_only)
		return reading_output(reading);
	if (settings->stats)
		return stats_text_print(reading_output(reading), reading->session, error);
	return print_profile(reading, settings, error);
}

int command_report(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct report_settings settings = {
		.profile = { .sort = { { SORT_COMM, SORT_DSO, SORT_SYMBOL }, 3 },
			     .graph.threshold = 0.5,
			     .children = true },
	};
	const struct option_group groups[] = { { report_options, &settings },
					       { reading_options, &reading } };
	const struct command_line command = {
		.usage = "plumb report [OPTIONS]",
		.summary = "Shows where the time in a recording went.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) >= 0)
		return reading_end(&reading, report(&reading, &settings, &error) ? NULL : &error);
	reading_end(&reading, NULL);
	return status;
}
