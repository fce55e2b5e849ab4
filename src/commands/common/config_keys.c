#include "commands/common/config_keys.h"

#include "base/text.h"

#include <strings.h>

static const struct config_key {
	const char *key;
	const char *commands; /* with a space on each side of each */
	const char *option;
	const char *prefix; /* of the option's value; or NULL */
	const char *if_it_is; /* the value that turns the option on; or NULL */
} keys[] = {
	{ "annotate.demangle", " annotate ", .option = "demangle" },
	{ "annotate.disassembler_style", " annotate report top ", .option = "disassembler-style" },
	{ "annotate.hide_src_code", " annotate report top ", .option = "no-source" },
	{ "annotate.show_nr_samples", " annotate ", .option = "show-nr-samples" },
	{ "annotate.show_total_period", " annotate ", .option = "show-total-period" },
	/* The limit can only follow a threshold, so the threshold's own key comes after it. */
	{ "call-graph.print-limit", " report ", "call-graph", .prefix = "0.5," },
	{ "call-graph.threshold", " report ", .option = "call-graph" },
	{ "call-graph.print-type", " report ", .option = "call-graph" },
	{ "call-graph.order", " report ", .option = "call-graph" },
	{ "call-graph.sort-key", " report ", .option = "call-graph" },
	{ "call-graph.value", " report ", .option = "call-graph" },
	{ "diff.compute", " diff ", .option = "compute" },
	{ "diff.order", " diff ", .option = "order" },
	{ "hist.percentage", " report top diff ", .option = "percentage" },
	{ "record.build-id", " record ", "no-buildid-cache", .if_it_is = "no-cache" },
	{ "record.build-id", " record ", "no-buildid", .if_it_is = "skip" },
	{ "report.children", " report ", .option = "children" },
	{ "report.group", " report ", .option = "group" },
	{ "report.percent-limit", " report ", .option = "percent-limit" },
	{ "report.skip-empty", " report ", .option = "skip-empty" },
	{ "report.sort_order", " report ", .option = "sort" },
	{ "stat.big-num", " stat ", .option = "big-num" },
	{ "stat.metrics-dir", " stat list ", .option = "metrics-dir" },
	{ "stat.no-csv-summary", " stat ", .option = "no-csv-summary" },
	{ "top.children", " top ", .option = "children" },
	{ "trace.add_events", " trace ", .option = "event" },
	{ "trace.no_inherit", " trace ", .option = "no-inherit" },
};

static void add_default(struct global_options *global, const struct config_key *key,
			const struct config_entry *entry)
{
	const char *value = entry->value;

	if (key->if_it_is)
		value = strcasecmp(value, key->if_it_is) == 0 ? "true" : "false";
	else if (key->prefix)
		value = arena_format(&global->config.arena, "%s%s", key->prefix, value);
	array_push(&global->defaults, (struct option_default){ key->option, value, entry });
}

/* The entry for SECTION.COMMAND, if it says no. */
static const struct config_entry *refusal_in(struct global_options *global, const char *section)
{
	const struct config_entry *entry =
		config_find(&global->config, arena_format(&global->config.arena, "%s.%s", section,
							  global->command->name));
	bool truth;

	return entry && config_to_bool(entry->value, &truth) && !truth ? entry : NULL;
}

void config_keys_apply(struct global_options *global)
{
	struct config *config = &global->config;
	const char *command = arena_format(&config->arena, " %s ", global->command->name);
	const struct config_entry *entry;

	for (const struct config_key *key = keys; key < keys + COUNT_OF(keys); key++)
		if (strstr(key->commands, command) && (entry = config_find(config, key->key)))
			add_default(global, key, entry);
	if (!global->buildid_dir && (entry = config_find(config, "buildid.dir")))
		global->buildid_dir = entry->value;
	if (refusal_in(global, "pager") && !global->paginates)
		global->no_pager = true;
	if ((entry = refusal_in(global, "tui")))
		array_push(&global->defaults, (struct option_default){ "stdio", "true", entry });
}
