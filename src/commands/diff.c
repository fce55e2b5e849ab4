#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "views/report/diff_text.h"

struct diff_settings {
	struct profile_settings profile;
	struct diff_layout layout;
};

static bool set_measure(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "delta-abs", "delta", "ratio" };

	size_t index = text_index_among(value, names, COUNT_OF(names));

	*(enum diff_measure *)member = (enum diff_measure)index;
	return index < COUNT_OF(names) ||
	       fail(error,
		    "'%s' is unknown or not supported\n  There are delta-abs, delta and ratio.",
		    value);
}

static bool set_sort(void *member, const char *value, struct error *error)
{
	struct sort_order *sort = member;

	if (!sort_order_parse(sort, value, error))
		return false;
	for (size_t i = 0; i < sort->count; i++)
		if (!sort->keys[i]->is_comparable)
			return fail(error, "'%s' does not mean the same in two recordings",
				    sort->keys[i]->name);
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
	{ 'c', "compute", VALUE_REQUIRED, "MEASURE", set_measure, AT(layout.measure),
	  "delta, the change of a share; delta-abs, the same with the largest\nfirst (default); or ratio, of the new count to the old" },
	{ 's', "sort", VALUE_REQUIRED, "KEYS", set_sort, AT(profile.sort),
	  "match rows by these sort keys (default: dso,sym)" },
	{ 'b', "baseline-only", VALUE_NONE, NULL, option_set_flag, AT(layout.only_baseline),
	  "leave out rows that the baseline lacks" },
	{ 'p', "period", VALUE_NONE, NULL, option_set_flag, AT(layout.shows_periods),
	  "add columns of event counts" },
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(layout.quiet),
	  "print no warnings or titles" },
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

static bool print_all(struct reading readings[SIDE_COUNT], struct profile *profiles[SIDE_COUNT],
		      const struct diff_settings *settings, struct error *error)
{
	FILE *out = NULL;

	array_for_each (base, &profiles[SIDE_BASE]->events)
		array_for_each (later, &profiles[SIDE_NEW]->events) {
			const char *event = event_of(&readings[SIDE_BASE], base);
			struct comparison comparison = { 0 };

			if (!event_names_agree(event, event_of(&readings[SIDE_NEW], later)))
				continue;
			out = out ? out : reading_output(&readings[SIDE_NEW]);
			comparison_build(&comparison,
					 (const struct event_profile *[]){ base, later },
					 &settings->profile.sort);
			diff_text_print(out, &comparison, &settings->profile.sort, event,
					&settings->layout);
			comparison_free(&comparison);
			break;
		}
	return out || fail(error, "%s and %s have samples of no event in common",
			   reading_name(&readings[SIDE_BASE]), reading_name(&readings[SIDE_NEW]));
}

static bool diff(struct reading readings[SIDE_COUNT], const struct diff_settings *settings,
		 struct error *error)
{
	struct profile *profiles[SIDE_COUNT] = { 0 };
	struct tally tallies[SIDE_COUNT] = { 0 };
	bool is_sound = true;

	for (enum side side = 0; is_sound && side < SIDE_COUNT; side++) {
		struct reading *reading = &readings[side];

		reading->settings.detail.lines = profile_needs_lines(&settings->profile);
		reading->settings.compared_with = readings[SIDE_BASE].session;
		is_sound =
			reading_begin(reading, error) &&
			tally_samples(&tallies[side], reading->session, &settings->profile, error);
		if (is_sound)
			session_symbolize(reading->session, &reading->progress);
		terminal_hide_progress();
	}
	/* A function that has a namesake in either recording gets the same name in both. */
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		if (is_sound)
			profiles[side] = profile_of_tally(&tallies[side], readings[side].session,
							  &settings->profile, NULL);
		tally_free(&tallies[side]);
	}
	is_sound = is_sound && print_all(readings, profiles, settings, error);
	profile_free(profiles[SIDE_BASE]);
	profile_free(profiles[SIDE_NEW]);
	return is_sound;
}

int command_diff(int argc, char **argv, const struct global_options *global)
{
	struct reading readings[SIDE_COUNT] = { [SIDE_NEW] = reading_defaults(global) };
	struct reading *later = &readings[SIDE_NEW];
	struct diff_settings settings = {
		.profile = { .sort = sort_order_of("dso,symbol"),
			     .graph.style = GRAPH_NONE,
			     .grouping = GROUPS_NONE },
	};
	const struct option_group groups[] = { { diff_options, &settings },
					       { filter_options, later },
					       { reading_search_options, later } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb diff [OPTIONS] [[BASELINE] RECORDING]",
		.summary = "Compares two recordings, by default perf.data.old and perf.data.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.values = { "Sort keys", comparable_key_help },
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0) {
		reading_end(later, NULL);
		return status;
	}
	later->quiet = settings.layout.quiet;
	readings[SIDE_BASE] =
		reading_like(later, argc - first == 2 ? argv[first] : "perf.data.old");
	later->input = first < argc ? argv[argc - 1] : "perf.data";

	bool compared = argc - first <= 2
				? diff(readings, &settings, &error)
				: fail(&error, "diff compares two recordings, and no more");

	status = reading_end(later, compared ? NULL : &error);
	readings[SIDE_BASE].tells_losses = compared;
	reading_end(&readings[SIDE_BASE], NULL);
	return status;
}
