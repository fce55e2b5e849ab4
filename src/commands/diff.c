#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "commands/common/view_options.h"
#include "views/header/record_text.h"
#include "views/report/diff_text.h"

#include <unistd.h>

struct diff_settings {
	struct profile_settings profile;
	struct diff_layout layout;
	uint64_t order; /* UINT64_MAX if none was chosen */
	double limit; /* of growth, in percent; negative for none */
	bool dumps, is_json, has_two_sides, has_chosen_measure;
	size_t first_later; /* of the recordings, if it has two sides */
};

#define NO_BLOCKS "report --total-cycles lists the blocks of one recording."

static bool set_measure(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "delta-abs", "delta", "ratio" };
	struct diff_settings *settings = member;
	struct diff_layout *layout = &settings->layout;
	char *end;

	settings->has_chosen_measure = true;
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
	{ 'c', "compute", VALUE_REQUIRED, "MEASURE", set_measure, 0,
	  "as in perf, without the times before and after:\ndelta, the change of a share; delta-abs, the same with the largest\nfirst; ratio, of the new count to the old; or wdiff:W1,W2,\nthe new count times W2 less the old times W1" },
	{ 's', "sort", VALUE_REQUIRED, "KEYS", set_sort, AT(profile.sort),
	  "match rows by these sort keys (default: dso,sym)" },
	{ 0, "children", VALUE_NONE, NULL, option_set_flag, AT(profile.children),
	  "add callees' time to their callers" },
	{ 0, "vs", VALUE_NONE, NULL, option_set_flag, AT(has_two_sides),
	  "the recordings before this are runs of one version, and those after it\nof another" },
	{ 0, "fail-over", VALUE_REQUIRED, "PERCENT", option_set_percent, AT(limit),
	  "exit with 1 if the total or a row has grown beyond noise, by more than\nthis much of the baseline's total" },
	{ 0, "json", VALUE_NONE, NULL, option_set_flag, AT(is_json),
	  "print the rows for a program" },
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
	struct buffer regressions; /* in words */
	size_t regression_count;
};

static const struct event_profile *table_for(const struct sides *sides, size_t side,
					     const char *event)
{
	array_for_each (table, &sides->profiles[side]->events)
		if (event_names_agree(event, event_of(&sides->readings[side], table)))
			return table;
	return NULL;
}

static void note_regression(struct sides *sides, const struct comparison *comparison,
			    const struct compared_row *row, double limit)
{
	enum { MOST_TOLD = 5 };
	struct buffer *text = &sides->regressions;

	if (!comparison_is_regression(comparison, row, limit) ||
	    ++sides->regression_count > MOST_TOLD)
		return;
	if (!text->count)
		buffer_format(text, "%s has grown by over %g%% of the baseline's total:",
			      comparison->event, limit);
	buffer_add_text(text, "\n  ");
	diff_text_add_growth(text, comparison, row, 1);
	if (row == &comparison->total)
		buffer_add_text(text, " in all");
	for (size_t i = 0; row != &comparison->total && i < comparison->sort->count; i++)
		buffer_format(text, " %s", row->cells[i]);
}

/* Fails if a recording lacks that event of the baseline's. */
static bool compare(struct comparison *comparison, const struct sides *sides,
		    const struct event_profile *base, const struct diff_settings *settings)
{
	const struct reading *reading = &sides->readings[BASELINE];
	const struct event_profile *tables[MOST_COMPARED] = { base };

	*comparison = (struct comparison){
		&settings->profile.sort, event_of(reading, base),
		.counts_nanoseconds = event_counts_nanoseconds(
			reading->session->recording->events.items[base->events.first])
	};
	for (size_t side = 1; side < sides->count; side++)
		if (!(tables[side] = table_for(sides, side, comparison->event)))
			return false;
	comparison_build(comparison, tables, sides->count);
	if (settings->has_two_sides)
		comparison_pool(comparison, settings->first_later);
	diff_sort_rows(comparison, &settings->layout);
	return true;
}

static bool print_all(struct sides *sides, const struct diff_settings *settings,
		      struct error *error)
{
	struct reading *last = &sides->readings[sides->count - 1];
	struct buffer text = { 0 };
	struct json json = { &text, .layout = JSON_INDENTED };
	struct comparison comparison;
	FILE *out = NULL;

	json_begin_object(&json, NULL);
	json_begin_list(&json, "events");
	array_for_each (base, &sides->profiles[BASELINE]->events) {
		if (!compare(&comparison, sides, base, settings))
			continue;

		/* Later events, such as the time in a CPU's queue, vary far more. */
		double limit = out ? -1 : settings->limit;

		out = out ? out : reading_output(last);
		if (settings->is_json)
			diff_json_add(&json, &comparison, &settings->layout, limit);
		else
			diff_text_print(out, &comparison, &settings->layout);
		for (size_t i = 0; limit >= 0 && i <= comparison.rows.count; i++)
			note_regression(sides, &comparison,
					i ? &comparison.rows.items[i - 1] : &comparison.total,
					limit);
		comparison_free(&comparison);
	}
	json_end_list(&json);
	json_end_object(&json);
	if (out && settings->is_json)
		fprintf(out, "%s\n", buffer_text(&text));
	array_free(&text);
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
		reading->itrace.usual_letters = ITRACE_OF_STACKS;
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
	return true;
}

/* Parsing moves the operands behind the options, but keeps their order. */
static size_t count_before_vs(char **as_typed, size_t count, char **operands)
{
	size_t before = 0;

	for (size_t i = 0; i < count && !text_equals(as_typed[i], "--vs"); i++)
		before += as_typed[i] == operands[before];
	return before;
}

/* As in perf, only delta-abs leaves the order of the baseline by itself. */
static bool settle(struct diff_settings *settings, size_t recordings, struct error *error)
{
	struct diff_layout *layout = &settings->layout;
	size_t sides = settings->has_two_sides ? 2 : recordings;

	if (settings->has_two_sides &&
	    (!settings->first_later || settings->first_later >= recordings))
		return fail(error, "--vs needs recordings before it and after it");
	if (settings->limit >= 0 && sides > 2)
		return fail(error,
			    "--fail-over compares two sides\n  Put --vs between their recordings.");
	if (settings->is_json && (settings->has_chosen_measure || layout->separator ||
				  layout->shows_formula || settings->dumps))
		return fail(error, "--json cannot go with -c, -t, -F or -D");
	if (settings->dumps && settings->limit >= 0)
		return fail(error, "--fail-over cannot go with -D");
	if (settings->order == UINT64_MAX)
		settings->order = layout->measure == DIFF_LARGEST_CHANGE;
	layout->ordering_side = (size_t)settings->order;
	layout->shows_amounts = !settings->has_chosen_measure && !layout->separator;
	layout->width = isatty(STDOUT_FILENO) && !layout->separator ? terminal_width() : 0;
	return (settings->order < sides ||
		fail(error, "--order: there are only %zu later recordings", sides - 1)) &&
	       sort_order_settle(&settings->profile.sort, "dso,symbol", error) &&
	       (!settings->is_json || json_is_available(error));
}

int command_diff(int argc, char **argv, const struct global_options *global)
{
	struct reading model = reading_defaults(global);
	struct diff_settings settings = { .profile = { .graph.style = GRAPH_NONE,
						       .grouping = GROUPS_NONE,
						       .is_compared = true },
					  .order = UINT64_MAX,
					  .limit = -1 };
	const struct option_group groups[] = { { diff_options, &settings },
					       { filter_options, &model },
					       { reading_search_options, &model } };
	const struct command_line command = {
		.global = global,
		.usage =
			"plumb diff [OPTIONS] [[BASELINE] RECORDING... | BASELINE... --vs RECORDING...]",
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
	char **as_typed = copy_bytes(argv, (size_t)argc * sizeof *argv);
	int first = options_parse(&command, argc, argv, &status);

	settings.first_later =
		first < 0 ? 0 : count_before_vs(as_typed, (size_t)argc, argv + first);
	free(as_typed);

	bool has_failed =
		first >= 0 &&
		!(prepare(&sides, &model, &settings, argv + first, &error) &&
		  settle(&settings, sides.count, &error) &&
		  (settings.dumps ? dump(&sides, &error) : diff(&sides, &settings, &error)));

	/* The baseline has the names that the others share, so it goes last. */
	for (size_t side = sides.count; side--;) {
		sides.readings[side].tells_losses = !has_failed;
		status |= reading_end(&sides.readings[side], NULL);
	}
	if (sides.regression_count && !has_failed) {
		terminal_say(buffer_text(&sides.regressions));
		status = EXIT_FAILURE;
	}
	array_free(&sides.regressions);
	return status | reading_end(&model, has_failed ? &error : NULL);
}
