#include "base/statistics.h"
#include "commands/common/browsing.h"
#include "commands/common/view_options.h"
#include "views/header/record_text.h"
#include "views/memory/type_text.h"

struct annotate_settings {
	struct interface_choice interface;
	const char *symbol;
	struct annotation_layout layout;
	bool shows_samples, shows_period, dumps, shows_types;
	const char *type; /* or NULL */
	double percent_limit;
};

static bool set_type(void *member, const char *value, struct error *error)
{
	struct annotate_settings *settings = member;

	(void)error;
	settings->shows_types = true;
	settings->type = value;
	return true;
}

#define NO_TYPES "report --sort typeoff,symoff shows what each instruction accesses."
#define AT(member) offsetof(struct annotate_settings, member)

static const struct option_spec annotate_options[] = {
	{ 's', "symbol", VALUE_REQUIRED, "NAME", option_set_text, AT(symbol),
	  "only this function, or those that it is inlined in" },
	{ 0, "percent-limit", VALUE_REQUIRED, "PERCENT", option_set_percent, AT(percent_limit),
	  "leave out functions with a smaller share of all samples" },
	{ 0, "stdio2", VALUE_NONE, NULL, option_set_flag, AT(layout.is_compact),
	  "print text, with addresses only where jumps lead" },
	{ 'l', "print-line", VALUE_NONE, NULL, option_set_flag, AT(layout.lists_lines),
	  "in text, first list the hottest lines" },
	{ 'P', "full-paths", VALUE_NONE, NULL, option_set_flag, AT(layout.shows_full_paths),
	  "show whole paths" },
	{ 0, "stdio-color", VALUE_UNLESS_OPTION, "WHEN", option_set_colours, AT(layout.has_colours),
	  "colour large shares in text: always, never (default) or auto" },
	{ 'n', "show-nr-samples", VALUE_NONE, NULL, option_set_flag, AT(shows_samples),
	  "show counts of samples, and not shares" },
	{ 0, "show-total-period", VALUE_NONE, NULL, option_set_flag, AT(shows_period),
	  "show counts of events" },
	{ 'D', "dump-raw-trace", VALUE_NONE, NULL, option_set_flag, AT(dumps),
	  "only print each record with its bytes" },
	NEEDLESS('m', "modules", VALUE_NONE, NULL, "it always reads modules' names"),
	NEEDLESS(0, "skip-missing", VALUE_NONE, NULL,
		 "it goes on after a function that has no code"),
	NEEDLESS(0, "skip-empty", VALUE_NONE, NULL, "an event without samples is not shown"),
	LACKING(0, "group", "Each event's functions are shown in turn."),
	{ 0, "data-type", VALUE_IF_ATTACHED, "TYPE", set_type, 0,
	  "show the members of each type that is accessed, or of this one" },
	LACKING(0, "code-with-type", NO_TYPES),
	LACKING(0, "insn-stat", NO_TYPES),
	LACKING(0, "type-stat", NO_TYPES),
	LACKING(0, "gtk", "Use the browser in the terminal."),
	{ 0 },
};

enum { MOST_FAILURES_TOLD = 5 };

static void print_legend(FILE *out, const char *legend)
{
	for (const char *end; (end = strchr(legend, '\n')); legend = end + 1)
		fprintf(out, "# %.*s\n", (int)(end - legend), legend);
}

static bool print_all(struct reading *reading, const struct tally *tally,
		      const struct function_list *functions, const struct annotation_layout *layout,
		      struct error *error)
{
	struct session *session = reading->session;
	struct source_files sources = { reading->settings.search.symfs, layout->source_prefix,
					.stripped_folders = layout->stripped_folders };
	FILE *out = NULL;
	size_t failures = 0;

	array_for_each (function, functions) {
		struct annotation annotation = { .listing.is_intel = layout->is_intel };
		struct error cause;

		if (annotation_make(&annotation, function, tally, session, &cause)) {
			if (!out && (out = reading_output(reading)) && !reading->quiet) {
				print_legend(out, annotation_legend);
				print_legend(out, tally->blocks.count ? annotation_legend_of_cycles
								      : "");
				fputs("\n", out);
			}
			annotation_text_print(out, &annotation,
					      session_event_name(session, function->event),
					      &sources, layout);
		} else {
			error_set(error, "cannot annotate %.300s: %.600s", function->name,
				  cause.message);
			if (functions->count > 1 && failures++ < MOST_FAILURES_TOLD)
				notify(session->notices, "%s", error->message);
		}
		annotation_free(&annotation);
	}
	if (failures > MOST_FAILURES_TOLD)
		notify(session->notices, "nor can %zu more functions be annotated",
		       failures - MOST_FAILURES_TOLD);
	source_files_free(&sources);
	return out || (failures && fail(error, "no function can be annotated"));
}

static size_t keep_over_limit(struct function_list *functions, const struct tally *tally,
			      double limit)
{
	size_t kept = 0;

	array_for_each (function, functions)
		if (percent_of(function->weight.period,
			       tally->event_totals.items[function->event].period) >= limit)
			functions->items[kept++] = *function;
	return functions->count = kept;
}

static bool show(struct reading *reading, const struct annotate_settings *settings,
		 struct tally *tally, struct browser_settings *browsing, struct error *error)
{
	struct function_list functions =
		annotation_find_functions(tally, reading->session, settings->symbol);
	bool shown;

	if (!settings->interface.browses && functions.count &&
	    !keep_over_limit(&functions, tally, settings->percent_limit)) {
		array_free(&functions);
		return true;
	}
	browsing->first_function = settings->symbol ? functions.items : NULL;
	if (!functions.count)
		shown = fail(error, "%s has no samples in %s", reading_name(reading),
			     settings->symbol ? settings->symbol : "a function with a name");
	else if (settings->interface.browses)
		shown = browsing_run(reading, tally, READ_END, browsing, error);
	else
		shown = print_all(reading, tally, &functions, &browsing->annotation, error);
	array_free(&functions);
	return shown;
}

static bool annotate_types(struct reading *reading, const struct annotate_settings *settings,
			   struct error *error)
{
	const struct type_layout layout = { settings->type, settings->shows_samples,
					    settings->shows_period, settings->percent_limit };
	struct type_profile profile = { 0 };

	if (settings->interface.tui)
		return fail(error, "--data-type is for text, so it cannot go with --tui");
	if (settings->symbol)
		array_push(&reading->settings.filter.symbols, settings->symbol);
	reading->settings.filtering = DROPS_ALL;

	bool shown =
		reading_begin(reading, error) &&
		type_profile_read(&profile, reading->session, error) &&
		(type_text_print(reading_output(reading), &profile, reading->session, &layout) ||
		 settings->percent_limit > 0 ||
		 fail(error, "%s has no samples%s%s", reading_name(reading),
		      settings->type ? " that access " : "", settings->type ? settings->type : ""));

	type_profile_free(&profile);
	return shown;
}

static bool annotate(struct reading *reading, struct annotate_settings *settings, char **operands,
		     struct error *error)
{
	struct browser_settings browsing = {
		.profile = { .graph.style = GRAPH_NONE,
			     .grouping = GROUPS_NONE,
			     .keeps_threads = true,
			     .keeps_language_stacks = true,
			     .times_blocks = true },
		.annotation = settings->layout,
	};
	struct tally tally = { 0 };

	if (operands[0] && (operands[1] || settings->symbol))
		return fail(error, "annotate takes the name of one function");
	if (settings->shows_samples && settings->shows_period)
		return fail(error,
			    "-n and --show-total-period are for the same column; give only one");
	settings->symbol = operands[0] ? operands[0] : settings->symbol;
	settings->interface.stdio |= settings->layout.is_compact || settings->dumps;
	reading->passes_all = reading->passes_metadata = settings->dumps;
	reading->itrace.usual_letters = settings->dumps ? NULL : "i";
	if (settings->shows_types)
		return annotate_types(reading, settings, error);
	if (!interface_settle(&settings->interface, error) || !reading_open(reading, error) ||
	    !profile_settle_sort(&browsing.profile, "dso,symbol", (struct measure_choice){ 0 },
				 error))
		return false;
	browsing.annotation.value = settings->shows_samples  ? SHOW_SAMPLES
				    : settings->shows_period ? SHOW_PERIOD
							     : SHOW_PERCENT;
	browsing.annotation.has_colours &= !settings->interface.browses;
	reading->settings.detail.inlines = reading->inlines;
	if (!reading_start(reading, error))
		return false;
	if (settings->dumps)
		return record_text_dump(reading_output(reading), reading->session, reading->input,
					error);

	bool shown = tally_samples(&tally, reading->session, &browsing.profile, error) &&
		     show(reading, settings, &tally, &browsing, error);

	tally_free(&tally);
	return shown;
}

int command_annotate(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct annotate_settings settings = { 0 };
	const struct option_group groups[] = { { annotate_options, &settings },
					       { interface_options, &settings.interface },
					       { annotation_options, &settings.layout },
					       { reading_options, &reading },
					       { reading_itrace_options, &reading },
					       { reading_other_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb annotate [OPTIONS] [FUNCTION]",
		.summary = "Shows the instructions and source lines that samples were taken at.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first >= 0)
		return reading_end(&reading, annotate(&reading, &settings, argv + first, &error)
						     ? NULL
						     : &error);
	reading_end(&reading, NULL);
	return status;
}
