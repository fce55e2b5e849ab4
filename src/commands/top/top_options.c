#include "commands/top/top_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "commands/common/reading.h"
#include "commands/common/record_options.h"

#include <ctype.h>

static bool set_interval(void *member, const char *value, struct error *error)
{
	char *end;
	double seconds = strtod(value, &end);

	if (end == value || *end || !(seconds >= 0.05 && seconds <= 3600))
		return fail(error, "'%s' is not a number of seconds from 0.05 to 3600", value);
	*(uint64_t *)member = (uint64_t)(seconds * NS_PER_SECOND);
	return true;
}

/* As in dwarf,8192,graph,0.5,caller. */
static bool set_call_graph(void *member, const char *value, struct error *error)
{
	struct top_settings *settings = member;
	size_t length = strcspn(value, ",");
	struct stack_choice *choice = &settings->recorded.sampling.stacks.choice;

	if (value[length] && isdigit((unsigned char)value[length + 1]))
		length += 1 + strcspn(value + length + 1, ",");

	char *method = format_string("%.*s", (int)length, value);
	bool has_method = stack_choice_parse(choice, method, error);
	struct error ignored;

	free(method);
	if (has_method)
		return graph_settings_parse(&settings->view.shown.profile.graph, value + length,
					    error);
	return graph_settings_parse(&settings->view.shown.profile.graph, value, &ignored) &&
	       option_set_best_stacks(choice, "", error);
}

#define AT(member) offsetof(struct top_settings, member)

const struct option_spec top_options[] = {
	{ 'F', "freq", VALUE_REQUIRED, "HZ", option_set_frequency, AT(recorded.sampling.frequency),
	  "samples a second, or max (default: 4000)" },
	{ 'c', "count", VALUE_REQUIRED, "N", option_set_count, AT(recorded.sampling.period),
	  "take a sample every N events instead" },
	{ 'g', NULL, VALUE_NONE, NULL, option_set_best_stacks, AT(recorded.sampling.stacks.choice),
	  "record stacks, by the best method available" },
	{ 0, "call-graph", VALUE_REQUIRED, "METHOD", set_call_graph, 0,
	  "or by dwarf, fp or lbr, as in record; report's settings for -g may follow" },
	{ 'b', "branch-any", VALUE_NONE, NULL, option_set_flag, AT(recorded.any_branch),
	  "count the branches before each sample" },
	{ 'j', "branch-filter", VALUE_REQUIRED, "LIST", option_set_branch_filter,
	  AT(recorded.sampling.branch_filter), "only those of some kinds, as in record" },
	{ 'i', "no-inherit", VALUE_NONE, NULL, option_set_flag, AT(recorded.sampling.no_inherit),
	  "leave out new threads and children" },
	{ 'r', "realtime", VALUE_REQUIRED, "N", option_set_number, AT(recorded.priority),
	  "run at this real-time priority" },
	{ 0, "namespaces", VALUE_NONE, NULL, option_set_flag, AT(recorded.sampling.with_namespaces),
	  "follow namespaces, for the key cgroup_id" },
	NEEDLESS(0, "all-cgroups", VALUE_NONE, NULL, "the key cgroup asks for them"),
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count,
	  AT(recorded.sampling.stacks.max_stack), "cut stacks after N frames" },
	{ 'm', "mmap-pages", VALUE_REQUIRED, "SIZE", option_set_ring_size,
	  AT(recorded.sampling.ring_size), "each CPU's ring, in pages or as 512K, 4M..." },
	{ 'd', "delay", VALUE_REQUIRED, "SECONDS", set_interval, AT(interval_ns),
	  "between refreshes (default: 2)" },
	{ 'z', "zero", VALUE_NONE, NULL, option_set_flag, AT(zeroes),
	  "forget all samples at each refresh, and not an eighth of them" },
	{ 's', "sort", VALUE_REQUIRED, "KEYS", option_set_sort, AT(view.shown.profile.sort),
	  "as in report (default: dso,sym)" },
	{ 'E', "entries", VALUE_REQUIRED, "N", option_set_count, AT(view.shown.layout.most_rows),
	  "with --stdio, print this many rows" },
	{ 0, "percent-limit", VALUE_REQUIRED, "PERCENT", option_set_percent,
	  AT(view.shown.profile.percent_limit), "leave out rows below this" },
	{ 'f', "count-filter", VALUE_REQUIRED, "N", option_set_number,
	  AT(view.shown.layout.least_samples), "with --stdio, also rows with fewer samples" },
	{ 0, "fields", VALUE_REQUIRED, "KEYS", option_set_fields, AT(view.shown.profile.sort),
	  "the columns, as in report" },
	NEEDLESS(0, "overwrite", VALUE_NONE, NULL, "it empties its rings as they fill"),
	NEEDLESS(0, "force", VALUE_NONE, NULL, "it reads no recording"),
	NEEDLESS(0, "no-bpf-event", VALUE_NONE, NULL, "it does not follow BPF programs"),
	NEEDLESS(0, "num-thread-synthesize", VALUE_REQUIRED, "N", "one thread reads /proc"),
	NEEDLESS(0, "proc-map-timeout", VALUE_REQUIRED, "MS",
		 "it reads all of a process's mappings"),
	LACKING(0, "group", "Put the events in braces: -e '{cycles,instructions}'"),
	LACKING(0, "branch-history", "Record with -b, and then see report --branch-history."),
	LACKING(0, "sym-annotate", "In the browser, the key a annotates a function while it runs."),
	LACKING('D', "dump-symtab",
		"plumb kallsyms NAME looks up the kernel's symbols, and nm a binary's."),
	{ 0 },
};

#define IN_READING(member) offsetof(struct reading, member)

const struct option_spec top_filter_options[] = {
	{ 0, "comms", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.comms),
	  "only these commands" },
	{ 0, "dsos", VALUE_REQUIRED, "LIST", option_add_text, IN_READING(settings.filter.dsos),
	  "only these binaries" },
	{ 0, "symbols", VALUE_REQUIRED, "LIST", option_add_text,
	  IN_READING(settings.filter.symbols), "only these functions" },
	{ 'K', "hide_kernel_symbols", VALUE_NONE, NULL, option_set_flag,
	  IN_READING(settings.filter.hidden.kernel), "leave out the kernel" },
	{ 'U', "hide_user_symbols", VALUE_NONE, NULL, option_set_flag,
	  IN_READING(settings.filter.hidden.user), "leave out all else" },
	{ 0, "interpreter", VALUE_NONE, NULL, option_set_flag,
	  IN_READING(settings.shows_interpreter),
	  "also show the interpreter's own frames, among those of its language" },
	{ 0, "kallsyms", VALUE_REQUIRED, "FILE", option_set_text,
	  IN_READING(settings.search.kallsyms), "a copy of /proc/kallsyms" },
	{ 'k', "vmlinux", VALUE_REQUIRED, "FILE", option_set_text,
	  IN_READING(settings.search.vmlinux),
	  "the kernel's ELF file, for names, lines and inlines" },
	{ 0, "ignore-vmlinux", VALUE_NONE, NULL, option_set_flag,
	  IN_READING(settings.search.ignores_vmlinux), "use no such file, even if one is found" },
	{ 0 },
};

struct top_settings top_defaults(struct record_settings recorded)
{
	recorded.no_buildid_cache = true;
	return (struct top_settings){
		recorded,
		.interval_ns = 2 * NS_PER_SECOND,
		.view.shown = { .profile = { .graph.threshold = 0.5,
					     .children = true,
					     .keeps_threads = true },
				.is_live = true },
	};
}

bool top_settings_settle(struct top_settings *settings, bool has_stacks, struct error *error)
{
	struct profile_settings *profile = &settings->view.shown.profile;
	const struct report_layout *layout = &settings->view.shown.layout;
	struct sampling *sampling = &settings->recorded.sampling;

	profile->counts_branches = settings->recorded.any_branch || sampling->branch_filter;
	if (profile->counts_branches || !has_stacks) {
		profile->children = false;
		profile->graph.style = GRAPH_NONE;
	}
	if (!view_settings_settle(&settings->view, profile->counts_branches ? NULL : "dso,symbol",
				  error))
		return false;
	for (size_t i = 0; i < profile->sort.count; i++)
		if (profile->sort.keys[i]->subject == ABOUT_PAYLOAD)
			return fail(
				error,
				"--sort: top cannot sort by a tracepoint's fields\n  Record them, and use report.");
	if (profile->has_extra_sums)
		return fail(
			error,
			"top has only the columns overhead, overhead_children, sample and period");
	sampling->fields |=
		sort_order_needs(&profile->sort) &
		(PERF_SAMPLE_CGROUP | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_TRANSACTION);
	sampling->with_cpu = sort_order_needs(&profile->sort) & PERF_SAMPLE_CPU;
	settings->interface.stdio |= layout->is_hierarchy && !settings->interface.tui;
	if (!interface_settle(&settings->interface, error))
		return false;
	return !settings->interface.browses ||
	       !(layout->most_rows || layout->least_samples || layout->is_hierarchy) ||
	       fail(error, "%s is for --stdio",
		    layout->most_rows	   ? "-E"
		    : layout->is_hierarchy ? "-H"
					   : "-f");
}
