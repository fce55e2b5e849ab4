#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "commands/common/view_options.h"
#include "views/header/record_text.h"
#include "views/report/diff_text.h"

struct diff_settings {
	struct profile_settings profile;
	struct diff_layout layout;
	uint64_t order; /* UINT64_MAX if none was chosen */
	bool dumps;
};

#define NO_BLOCKS "report --total-cycles lists the blocks of one recording."

static bool set_measure(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "delta-abs", "delta", "ratio" };
	struct diff_layout *layout = member;
	char *end;

	if (text_starts_with(value, "wdiff:")) {
		layout->measure = DIFF_WEIGHTED;
		layout->weights[0] = strtoll(value + strlen("wdiff:"), &end, 10);
		layout->weights[1] = *end == ',' ? strtoll(end + 1, &end, 10) : 0;
		return (!*end && layout->weights[0] && layout->weights[1]) ||
		       fail(error, "'%s' is not like wdiff:1,2", value);
	}

	size_t index = text_index_among(value, names, COUNT_OF(names));

	layout->measure = (enum diff_measure)index;
	if (text_equals(value, "cycles"))
		return fail(error, "'cycles' is perf's, and plumb does not have it\n  " NO_BLOCKS);
	return index < COUNT_OF(names) ||
	       fail(error, "'%s' is unknown\n  There are delta-abs, delta, ratio and wdiff:W1,W2.",
		    value);
}

static bool set_sort(void *member, const char *value, struct error *error)
{
	struct sort_order *sort = member;

	if (!sort_order_parse(sort, value, error))
		return false;
	for (size_t i = 0; i < sort->sorted_by.count; i++)
		if (!sort->sorted_by.keys[i]->is_comparable)
			return fail(error, "'%s' does not mean the same in two recordings",
				    sort->sorted_by.keys[i]->name);
	return true;
}

static bool comparable_key_help(size_t index, const char **name, const char **help)
{
	for (size_t i = 0; sort_key_help(i, name, help); i++)
		if (sort_key_at(i)->is_comparable && !index--)
			return true;
	return false;
}

#define AT(member) offsetof(struct diff_settings, member)

static const struct option_spec diff_options[] = {
	{ 'c', "compute", VALUE_REQUIRED, "MEASURE", set_measure, AT(layout),
	  "delta, the change of a share; delta-abs, the same with the largest\nfirst (default); ratio, of the new count to the old; or wdiff:W1,W2,\nthe new count times W2 less the old times W1" },
	{ 's', "sort", VALUE_REQUIRED, "KEYS", set_sort, AT(profile.sort),
	  "match rows by these sort keys (default: dso,sym)" },
	{ 'b', "baseline-only", VALUE_NONE, NULL, option_set_flag, AT(layout.only_baseline),
	  "leave out rows that the baseline lacks" },
	{ 'p', "period", VALUE_NONE, NULL, option_set_flag, AT(layout.shows_periods),
	  "add columns of event counts" },
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(layout.quiet),
	  "print no warnings or titles" },
	{ 'o', "order", VALUE_REQUIRED, "N", option_set_number, AT(order),
	  "order by the change in the Nth later recording, or with 0 by the baseline" },
	{ 'F', "formula", VALUE_NONE, NULL, option_set_flag, AT(layout.shows_formula),
	  "show how each change is worked out" },
	{ 't', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text, AT(layout.separator),
	  "separate columns with this, and do not pad them" },
	{ 0, "percentage", VALUE_REQUIRED, "KIND", option_set_relative, AT(profile.is_relative),
	  "shares of all samples (absolute, the default), or of those shown (relative)" },
	NEEDLESS('m', "modules", VALUE_NONE, NULL, "it always reads modules' names"),
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it says what is wrong unasked"),
	{ 'D', "dump-raw-trace", VALUE_NONE, NULL, option_set_flag, AT(dumps),
	  "only print each recording's records, with their bytes" },
	LACKING(0, "cycles-hist", NO_BLOCKS),
	LACKING(0, "stream", "report --branch-history shows the paths of one recording."),
	{ 0 },
};

#define IN_READING(member) offsetof(struct reading, member)

/* perf's diff has letters of its own for these. */
static const struct option_spec filter_options[] = {
	{ 'f', "force", VALUE_NONE, NULL, option_set_flag, IN_READING(force),
	  "read files that belong to another user" },
	{ 'C', "comms", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.comms),
	  "only these commands" },
	{ 'd', "dsos", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.dsos),
	  "only these binaries" },
	{ 'S', "symbols", VALUE_REQUIRED, "LIST", option_add_text,
	  IN_READING(settings.filter.symbols), "only these functions" },
	{ 0, "pid", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.pids),
	  "only these processes" },
	{ 0, "tid", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.tids),
	  "only these threads" },
	{ 0, "cpu", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.cpus),
	  "only these CPUs" },
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, IN_READING(settings.filter.times),
	  "as in report, for all recordings; or for each, with : between them" },
	{ 0, "inline", VALUE_NONE, NULL, option_set_flag, IN_READING(inlines),
	  "give inlined functions their own rows (default; or --no-inline)" },
	{ 0, "interpreter", VALUE_NONE, NULL, option_set_flag,
	  IN_READING(settings.shows_interpreter),
	  "give an interpreter its own rows, and not its language's functions" },
	{ 0 },
};

static const char *event_of(const struct reading *reading, const struct event_profile *table)
{
	return session_event_name(reading->session, table->events.first);
}

struct sides {
	size_t count;
	struct reading readings[MOST_COMPARED];
	struct profile *profiles[MOST_COMPARED];
};

static const struct event_profile *table_for(const struct sides *sides, size_t side,
					     const char *event)
{
	array_for_each (table, &sides->profiles[side]->events)
		if (event_names_agree(event, event_of(&sides->readings[side], table)))
			return table;
	return NULL;
}

static bool print_all(struct sides *sides, const struct diff_settings *settings,
		      struct error *error)
{
	struct reading *last = &sides->readings[sides->count - 1];
	FILE *out = NULL;

	array_for_each (base, &sides->profiles[BASELINE]->events) {
		const char *event = event_of(&sides->readings[BASELINE], base);
		const struct event_profile *tables[MOST_COMPARED] = { base };
		struct comparison comparison = { 0 };
		size_t found = 1;

		while (found < sides->count && (tables[found] = table_for(sides, found, event)))
			found++;
		if (found < sides->count)
			continue;
		out = out ? out : reading_output(last);
		comparison_build(&comparison, tables, found, &settings->profile.sort);
		diff_text_print(out, &comparison, &settings->profile.sort, event,
				&settings->layout);
		comparison_free(&comparison);
	}
	return out || fail(error, "%s%s and %s have samples of no event in common",
			   reading_name(sides->readings), sides->count > 2 ? "..." : "",
			   reading_name(last));
}

static bool diff(struct sides *sides, const struct diff_settings *settings, struct error *error)
{
	struct tally tallies[MOST_COMPARED] = { 0 };
	bool is_sound = true;

	for (size_t side = 0; is_sound && side < sides->count; side++) {
		struct reading *reading = &sides->readings[side];

		reading->settings.detail.lines = profile_needs_lines(&settings->profile);
		reading->settings.compared_with = sides->readings[BASELINE].session;
		is_sound =
			reading_begin(reading, error) &&
			tally_samples(&tallies[side], reading->session, &settings->profile, error);
		if (is_sound)
			session_symbolize(reading->session, &reading->progress);
		terminal_hide_progress();
	}
	/* A function that has a namesake in any recording gets the same name in all. */
	for (size_t side = 0; side < sides->count; side++) {
		if (is_sound)
			sides->profiles[side] =
				profile_of_tally(&tallies[side], sides->readings[side].session,
						 &settings->profile, NULL);
		tally_free(&tallies[side]);
	}
	is_sound = is_sound && print_all(sides, settings, error);
	for (size_t side = 0; side < sides->count; side++)
		profile_free(sides->profiles[side]);
	return is_sound;
}

static bool dump(struct sides *sides, struct error *error)
{
	for (struct reading *reading = sides->readings; reading < sides->readings + sides->count;
	     reading++) {
		reading->passes_all = reading->passes_metadata = true;
		if (!reading_begin(reading, error) ||
		    !record_text_dump(reading_output(&sides->readings[BASELINE]), reading->session,
				      reading->input, error))
			return false;
	}
	return true;
}

/* As in perf, only delta-abs leaves the order of the baseline by itself. */
static bool prepare(struct sides *sides, struct reading *model, struct diff_settings *settings,
		    char **names, struct error *error)
{
	char *usual[] = { (char[]){ "perf.data.old" }, *names ? *names : (char[]){ "perf.data" },
			  NULL };
	char *times = model->settings.filter.times
			      ? arena_copy_string(&model->paths, model->settings.filter.times)
			      : NULL;
	bool has_own_times = times && strchr(times, ':');

	model->quiet = settings->layout.quiet;
	for (names = *names && names[1] ? names : usual; *names; names++) {
		if (sides->count == MOST_COMPARED)
			return fail(error, "diff compares at most %d recordings", MOST_COMPARED);

		struct reading *reading = &sides->readings[sides->count];

		*reading = reading_like(model, arena_copy_string(&model->paths, *names));
		reading->settings.filter.times = has_own_times ? strsep(&times, ":") : times;
		settings->layout.names[sides->count++] =
			text_printable(&model->paths, reading->input);
	}
	if (settings->order == UINT64_MAX)
		settings->order = settings->layout.measure == DIFF_LARGEST_CHANGE;
	settings->layout.ordering_side = (size_t)settings->order;
	return (settings->order < sides->count ||
		fail(error, "--order: there are only %zu later recordings", sides->count - 1)) &&
	       sort_order_settle(&settings->profile.sort, "dso,symbol", error);
}

int command_diff(int argc, char **argv, const struct global_options *global)
{
	struct reading model = reading_defaults(global);
	struct diff_settings settings = { .profile = { .graph.style = GRAPH_NONE,
						       .grouping = GROUPS_NONE,
						       .is_compared = true },
					  .order = UINT64_MAX };
	const struct option_group groups[] = { { diff_options, &settings },
					       { filter_options, &model },
					       { reading_search_options, &model } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb diff [OPTIONS] [[BASELINE] RECORDING...]",
		.summary =
			"Compares recordings with a baseline, by default perf.data with perf.data.old.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.values = { "Sort keys", comparable_key_help },
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct sides sides = { 0 };
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);
	bool has_failed =
		first >= 0 &&
		!(prepare(&sides, &model, &settings, argv + first, &error) &&
		  (settings.dumps ? dump(&sides, &error) : diff(&sides, &settings, &error)));

	/* The baseline has the names that the others share, so it goes last. */
	for (size_t side = sides.count; side--;) {
		sides.readings[side].tells_losses = !has_failed;
		status |= reading_end(&sides.readings[side], NULL);
	}
	return status | reading_end(&model, has_failed ? &error : NULL);
}
