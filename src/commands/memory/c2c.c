#include "analysis/profile/settings.h"
#include "commands/common/subcommands.h"
#include "commands/memory/memory_record.h"
#include "views/memory/sharing_text.h"

#include <unistd.h>

enum { CACHE_LINE = 64, USUAL_STACKS = 3 };

struct c2c_settings {
	struct sharing_settings sharing;
	struct sharing_layout layout;
	struct graph_settings graph;
	bool joins_lines;
};

static bool set_sides(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "pid", "tid", "iaddr", "dso" };
	struct sharing_settings *settings = member;
	bool *const flags[] = { &settings->by_pid, &settings->by_tid, &settings->by_code,
				&settings->by_binary };
	char *copy = copy_string(value), *rest = copy;
	size_t index = 0;

	settings->by_code = false;
	for (const char *word;
	     (word = text_next_item(&rest, ",")) &&
	     (index = text_index_among(word, names, COUNT_OF(names))) < COUNT_OF(names);)
		*flags[index] = true;
	free(copy);
	return index < COUNT_OF(names) ||
	       fail(error, "'%s' is not a list of pid, tid, iaddr and dso", value);
}

static bool set_measure(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "tot", "lcl", "rmt", "peer" };
	const size_t index = text_index_among(value, names, COUNT_OF(names));

	*(enum contention_measure *)member = (enum contention_measure)index;
	return index < COUNT_OF(names) || fail(error, "'%s' is not tot, lcl, rmt or peer", value);
}

static bool set_graph(void *member, const char *value, struct error *error)
{
	struct graph_settings *graph = member;

	return graph_settings_parse(graph, value ? value : "graph", error) &&
	       ((graph->key == KEY_FUNCTION && graph->value == VALUE_PERCENT &&
		 !graph->shows_history && graph->order != ORDER_CALLER) ||
		fail(error, "c2c lists stacks by function and from the callee, with their shares"));
}

#define AT(member) offsetof(struct c2c_settings, member)

static const struct option_spec c2c_options[] = {
	{ 'c', "coalesce", VALUE_REQUIRED, "LIST", set_sides, AT(sharing),
	  "tell a line's accesses apart by pid, tid, iaddr or dso (default: iaddr)" },
	{ 'd', "display", VALUE_REQUIRED, "KIND", set_measure, AT(sharing.measure),
	  "rank lines by all loads of changed data: tot (default), lcl or rmt; or by peer" },
	{ 'g', "call-graph", VALUE_UNLESS_OPTION, "SETTINGS", set_graph, AT(graph),
	  "none, a threshold in percent, and how many stacks to list for each access (default: 3)" },
	{ 'N', "node-info", VALUE_NONE, NULL, option_set_flag, AT(layout.lists_cpus),
	  "list the CPUs of each access" },
	{ 0, "double-cl", VALUE_NONE, NULL, option_set_flag, AT(joins_lines),
	  "take two neighbouring lines as one, as CPUs fetch them together" },
	{ 0, "full-symbols", VALUE_NONE, NULL, option_set_flag, AT(layout.has_whole_names),
	  "shorten no name" },
	{ 0, "no-source", VALUE_NONE, NULL, option_set_flag, AT(layout.hides_source),
	  "leave out source lines" },
	{ 0, "show-all", VALUE_NONE, NULL, option_set_flag, AT(sharing.keeps_all_lines),
	  "also show the lines with under 0.1% of the contention, or none" },
	{ 0, "stats", VALUE_NONE, NULL, option_set_flag, AT(layout.only_totals),
	  "print only the totals" },
	{ 0, "stdio", VALUE_NONE, NULL, option_is_always_so, 0, "print text (always so)" },
	LACKING('M', "disassembler-style", "plumb annotate shows the code."),
	{ 0 },
};

static bool report(struct reading *reading, struct c2c_settings *settings, struct error *error)
{
	struct sharing sharing = { 0 };

	settings->sharing.line_size = settings->joins_lines ? 2 * CACHE_LINE : CACHE_LINE;
	settings->sharing.keeps_stacks = settings->graph.style != GRAPH_NONE;
	settings->layout.least_stack_share = settings->graph.threshold;
	settings->layout.most_stacks =
		settings->graph.print_limit ? settings->graph.print_limit : USUAL_STACKS;
	reading->settings.filtering = DROPS_ALL;
	if (!reading_open(reading, error))
		return false;
	if (!recording_has_field(reader_recording(reading->reader), PERF_SAMPLE_DATA_SRC))
		return fail(
			error,
			"%s does not say where its data came from\n  Record with `plumb c2c record`.",
			reading_name(reading));
	reading->settings.detail.inlines = true;

	bool was_read = reading_start(reading, error) &&
			sharing_read(&sharing, reading->session, &settings->sharing, error);

	if (was_read) {
		session_symbolize(reading->session, &reading->progress);
		sharing_text_print(reading_output(reading), &sharing, reading->session,
				   &settings->sharing, &settings->layout);
	}
	if (was_read && !sharing.lines.count)
		notify(reading->session->notices,
		       "no sampled load found its line changed by another core");
	sharing_free(&sharing);
	return was_read;
}

static int run_report(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	struct c2c_settings settings = { .sharing.by_code = true, .graph.threshold = 0.5 };
	const struct option_group groups[] = { { c2c_options, &settings },
					       { reading_input_options, reading },
					       { reading_search_options, reading },
					       { reading_other_options, reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb c2c report [OPTIONS]",
		.summary =
			"Shows the cache lines that cores contend for, and the code on each side.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) >= 0)
		return reading_end(reading, report(reading, &settings, &error) ? NULL : &error);
	reading_end(reading, NULL);
	return status;
}

static int run_record(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	reading_end(reading, NULL);
	/* Physical addresses tell the nodes, and are secret to other users. */
	return memory_record(
		argc, argv, global,
		&(struct memory_choice){ .with_physical = !geteuid(), .is_for_contention = true });
}

int command_c2c(int argc, char **argv, const struct global_options *global)
{
	static const struct subcommand subcommands[] = {
		{ "record", run_record, .purpose = "sample loads and stores" },
		{ "report", run_report, .purpose = "show the contended cache lines" },
		{ 0 },
	};
	static const struct option_spec options[] = {
		NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it says what is wrong unasked"), { 0 }
	};
	struct reading reading = reading_defaults(global);
	const struct option_group groups[] = { { options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb c2c record|report [ITS OPTIONS]",
		.summary = "Records and shows the cache lines that cores contend for.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};

	return subcommand_run(subcommands, &command, argc, argv, &reading);
}
