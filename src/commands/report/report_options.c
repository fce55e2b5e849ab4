#include "commands/report/report_options.h"

#include "base/text.h"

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

static bool set_grouping(void *member, const char *value, struct error *error)
{
	(void)error;
	*(enum grouping *)member = value ? GROUPS_OR_ALL_AS_ONE : GROUPS_NONE;
	return true;
}

static bool set_quantum(void *member, const char *value, struct error *error)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t *quantum = member;
	char *unit;
	double ns = strtod(value, &unit);
	size_t index =
		*unit ? text_index_among(unit + strspn(unit, " "), units, COUNT_OF(units)) : 0;

	for (size_t i = 0; i < index; i++)
		ns *= 1000;
	*quantum = index < COUNT_OF(units) && ns >= 1 && ns < 1e18 ? (uint64_t)ns : 0;
	return *quantum || fail(error, "'%s' is not a time such as 10ms", value);
}

static bool set_thread_style(void *member, const char *value, struct error *error)
{
	*(bool *)member = text_equals(value, "raw");
	return *(bool *)member || text_equals(value, "normal") ||
	       fail(error, "'%s' is not normal or raw", value);
}

#define AT(member) offsetof(struct report_settings, member)

const struct option_spec report_options[] = {
	{ 's', "sort", VALUE_REQUIRED, "KEYS", option_set_sort, AT(view.shown.profile.sort),
	  "group by these sort keys (default: comm,dso,sym, or trace if all\n"
	  "events are tracepoints); a + in front adds to the default.\n"
	  "A tracepoint's field is a key too" },
	{ 'F', "fields", VALUE_REQUIRED, "KEYS", option_set_fields, AT(view.shown.profile.sort),
	  "show these columns, and order the rows by them; a + adds to the default" },
	{ 'p', "parent", VALUE_REQUIRED, "REGEX", option_set_pattern, AT(view.parent),
	  "add a column for the nearest function in the stack that matches" },
	{ 'x', "exclude-other", VALUE_NONE, NULL, option_set_flag,
	  AT(view.shown.profile.needs_parent), "only the samples that have such a function" },
	{ 0, "latency", VALUE_NONE, NULL, option_set_flag, AT(view.measures.latency_first),
	  "order by time on the wall, where threads that run at once share it" },
	{ 0, "parallelism", VALUE_REQUIRED, "LIST", option_set_text,
	  AT(reading.settings.filter.parallelisms),
	  "only while this many threads were running, such as 1-2" },
	{ 0, "socket-filter", VALUE_REQUIRED, "N", option_set_text,
	  AT(reading.settings.filter.socket), "only the CPUs of this socket" },
	{ 0, "symbol-filter", VALUE_REQUIRED, "TEXT", option_set_text,
	  AT(reading.settings.filter.part_of_symbol), "only functions with this in their names" },
	{ 'U', "hide-unresolved", VALUE_NONE, NULL, option_set_flag,
	  AT(reading.settings.filter.hidden.unresolved), "leave out code that has no name" },
	{ 0, "show-cpu-utilization", VALUE_NONE, NULL, option_set_flag, AT(view.measures.modes),
	  "add the shares in the kernel and in user space" },
	{ 0, "showcpuutilization", VALUE_NONE, NULL, option_set_flag, AT(view.measures.modes),
	  "the same" },
	{ 0, "time-quantum", VALUE_REQUIRED, "TIME", set_quantum,
	  AT(view.shown.profile.time_quantum),
	  "the step of the key time, in s, ms, us or ns (default: 100ms)" },
	{ 0, "ns", VALUE_NONE, NULL, option_set_flag, AT(view.shown.profile.shows_nanoseconds),
	  "show it to the nanosecond" },
	{ 0, "full-source-path", VALUE_NONE, NULL, option_set_flag,
	  AT(view.shown.profile.shows_full_paths), "show the whole paths of source files" },
	{ 0, "stdio-color", VALUE_UNLESS_OPTION, "WHEN", option_set_colours,
	  AT(view.shown.layout.has_colours),
	  "colour large shares in text: always, never (default) or auto" },
	{ 'g', "call-graph", VALUE_UNLESS_OPTION, "SETTINGS", set_graph,
	  AT(view.shown.profile.graph),
	  "any of: graph|fractal|flat|folded|none, a threshold in percent,\n"
	  "a print limit, caller|callee, function|address|srcline,\n"
	  "percent|period|count, branch\n(default: graph,0.5,caller,function,percent)" },
	{ 'G', "inverted", VALUE_NONE, NULL, set_inverted, AT(view.shown.profile.graph),
	  "the same as -g caller" },
	{ 'b', "branch-stack", VALUE_NONE, NULL, option_set_choice, AT(branches),
	  "count the recorded branches, and not the samples\n(default for a file recorded with -b or -j; or --no-branch-stack)" },
	{ 0, "branch-history", VALUE_NONE, NULL, option_set_flag, AT(branch_history),
	  "show the branches that led to each sample" },
	{ 0, "group", VALUE_NONE, NULL, set_grouping, AT(view.shown.profile.grouping),
	  "show all events side by side, as recorded groups are (or --no-group)" },
	{ 0, "summary", VALUE_NONE, NULL, option_set_flag, AT(summary),
	  "print one screen: the hottest functions, lines and paths, waits, and\nwhat is wrong with the recording" },
	{ 0, "json", VALUE_NONE, NULL, option_set_flag, AT(json), "the same for a program" },
	{ 0, "mem-mode", VALUE_NONE, NULL, option_set_flag, AT(view.shown.layout.is_by_weight),
	  "weigh samples by their latency, and show the data that they access" },
	{ 0, "critical-path", VALUE_NONE, NULL, option_set_flag, AT(critical_path),
	  "print the chain of work and wake-ups that set the length of the run" },
	{ 0, "percent-limit", VALUE_REQUIRED, "PERCENT", set_percent_limit, AT(view.shown.profile),
	  "leave out rows and call paths below this" },
	{ 't', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text,
	  AT(view.shown.layout.separator), "separate columns with this, and do not pad them" },
	{ 'T', "threads", VALUE_NONE, NULL, option_set_flag, AT(shows_threads),
	  "end with each thread's counts, as record --stat stores them" },
	{ 0, "pretty", VALUE_REQUIRED, "STYLE", set_thread_style, AT(lists_counts),
	  "with -T: normal, or raw for a line for each count" },
	{ 0, "stats", VALUE_NONE, NULL, option_set_flag, AT(stats),
	  "only count the records of each type" },
	{ 0, "skip-empty", VALUE_NONE, NULL, option_set_flag, AT(skips_empty),
	  "there, leave out counts of 0 (default; or --no-skip-empty)" },
	{ 0, "tasks", VALUE_NONE, NULL, option_set_flag, AT(tasks),
	  "only list the threads, under those that started them" },
	{ 0, "mmaps", VALUE_NONE, NULL, option_set_flag, AT(mappings),
	  "the same, with each process's code" },
	{ 'D', "dump-raw-trace", VALUE_NONE, NULL, option_set_flag, AT(dumps),
	  "only print each record with its bytes" },
	{ 0, "disable-order", VALUE_NONE, NULL, option_set_flag, AT(reading.keeps_file_order),
	  "take the records in the order of the file, and not of their times" },
	{ 0, "total-cycles", VALUE_NONE, NULL, option_set_flag, AT(total_cycles),
	  "list the runs of code between recorded branches, by their cycles" },
	NEEDLESS('m', "modules", VALUE_NONE, NULL, "it always reads modules' names"),
	NEEDLESS(0, "show-ref-call-graph", VALUE_NONE, NULL,
		 "each event that has stacks shows them"),
	LACKING(0, "samples", "plumb script -S FUNCTION prints the samples of a row."),
	LACKING(0, "gtk", "Use the browser in the terminal, or plumb flamegraph."),
	{ 0 },
};
