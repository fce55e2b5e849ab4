#include "commands/top/top_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "commands/common/reading.h"
#include "commands/common/record_options.h"

static bool set_interval(void *member, const char *value, struct error *error)
{
	char *end;
	double seconds = strtod(value, &end);

	if (end == value || *end || !(seconds >= 0.05 && seconds <= 3600))
		return fail(error, "'%s' is not a number of seconds from 0.05 to 3600", value);
	*(uint64_t *)member = (uint64_t)(seconds * NS_PER_SECOND);
	return true;
}

#define AT(member) offsetof(struct top_settings, member)

const struct option_spec top_options[] = {
	{ 'F', "freq", VALUE_REQUIRED, "HZ", option_set_frequency, AT(sampling.frequency),
	  "samples a second, or max (default: 4000)" },
	{ 'c', "count", VALUE_REQUIRED, "N", option_set_count, AT(sampling.period),
	  "take a sample every N events instead" },
	{ 'g', NULL, VALUE_NONE, NULL, option_set_best_stacks, AT(sampling.stacks.choice),
	  "record stacks, by the best method available" },
	{ 0, "call-graph", VALUE_REQUIRED, "METHOD", option_set_call_graph,
	  AT(sampling.stacks.choice), "or by dwarf, fp or lbr, as in record" },
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(sampling.stacks.max_stack),
	  "cut stacks after N frames" },
	{ 0, "children", VALUE_NONE, NULL, option_set_flag, AT(view.profile.children),
	  "add callees' time to their callers (default; or --no-children)" },
	{ 'm', "mmap-pages", VALUE_REQUIRED, "SIZE", option_set_ring_size, AT(sampling.ring_size),
	  "each CPU's ring, in pages or as 512K, 4M..." },
	{ 'd', "delay", VALUE_REQUIRED, "SECONDS", set_interval, AT(interval_ns),
	  "between refreshes (default: 2)" },
	{ 'z', "zero", VALUE_NONE, NULL, option_set_flag, AT(zeroes),
	  "forget all samples at each refresh, and not an eighth of them" },
	{ 's', "sort", VALUE_REQUIRED, "KEYS", option_set_sort, AT(view.profile.sort),
	  "as in report (default: dso,sym)" },
	{ 'E', "entries", VALUE_REQUIRED, "N", option_set_count, AT(view.layout.most_rows),
	  "with --stdio, print this many rows" },
	{ 0, "percent-limit", VALUE_REQUIRED, "PERCENT", option_set_percent,
	  AT(view.profile.percent_limit), "leave out rows below this" },
	{ 'n', "show-nr-samples", VALUE_NONE, NULL, option_set_flag, AT(view.layout.show_samples),
	  "add a column of sample counts" },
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
	{ 0 },
};

struct top_settings top_defaults(void)
{
	return (struct top_settings){
		.interval_ns = 2 * NS_PER_SECOND,
		.view = { .profile = { .sort = sort_order_of("dso,symbol"),
				       .graph.threshold = 0.5,
				       .children = true,
				       .keeps_threads = true },
			  .is_live = true },
	};
}

bool top_settings_settle(struct top_settings *settings, struct error *error)
{
	const struct sort_order *sort = &settings->view.profile.sort;

	for (size_t i = 0; i < sort->count; i++)
		if (sort->keys[i]->subject == ABOUT_PAYLOAD ||
		    sort_key_needs_branches(sort->keys[i]))
			return fail(
				error,
				"--sort: top cannot sort by a tracepoint's fields, or by branches");
	if (!interface_settle(&settings->interface, error))
		return false;
	return !settings->interface.browses || !settings->view.layout.most_rows ||
	       fail(error, "-E is for --stdio");
}
