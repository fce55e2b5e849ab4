#include "analysis/stat/metric_table.h"
#include "base/interner.h"
#include "base/text.h"
#include "capture/events/event_open.h"
#include "capture/events/known_events.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"
#include "commands/common/output_file.h"
#include "probe/probe_events.h"
#include "views/text/json.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

struct list_settings {
	bool names_only, details, no_descriptions, json;
	const char *output, *unit, *core_kind, *metrics_folder;
};

#define AT(member) offsetof(struct list_settings, member)

static bool set_descriptions(void *member, const char *value, struct error *error)
{
	(void)error;
	*(bool *)member = !value;
	return true;
}

static const struct option_spec list_options[] = {
	{ 'd', "desc", VALUE_NONE, NULL, set_descriptions, AT(no_descriptions),
	  "describe vendors' events (the default)" },
	{ 'v', "long-desc", VALUE_NONE, NULL, set_descriptions, AT(no_descriptions), "the same" },
	{ 0, "details", VALUE_NONE, NULL, option_set_flag, AT(details),
	  "show the terms that a PMU's names stand for" },
	{ 0, "raw-dump", VALUE_NONE, NULL, option_set_flag, AT(names_only),
	  "print only the names, on one line" },
	{ 'j', "json", VALUE_NONE, NULL, option_set_flag, AT(json),
	  "print a list in JSON, with perf's keys" },
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "print to this file" },
	{ 0, "unit", VALUE_REQUIRED, "PMU", option_set_text, AT(unit), "only that PMU's events" },
	{ 0, "metrics-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(metrics_folder),
	  "also the metrics in perf's JSON files there" },
	NEEDLESS(0, "deprecated", VALUE_NONE, NULL, "it hides no event"),
	NEEDLESS(0, "debug", VALUE_NONE, NULL, "it keeps no log"),
	{ 0, "cputype", VALUE_REQUIRED, "KIND", option_set_text, AT(core_kind),
	  "only those of that kind of core, such as atom" },
	{ 0 },
};

static const struct {
	const char *word, *other_word, *label, *unit;
} categories[CATEGORY_COUNT] = {
	[CATEGORY_HARDWARE] = { "hw", "hardware", "Hardware event", "cpu" },
	[CATEGORY_SOFTWARE] = { "sw", "software", "Software event", "software" },
	[CATEGORY_TOOL] = { "sw", "software", "Tool event", "tool" },
	[CATEGORY_CACHE] = { "cache", "hwcache", "Hardware cache event", "cpu" },
	[CATEGORY_PMU] = { "pmu", "pmu", "Kernel PMU event", NULL },
	[CATEGORY_VENDOR] = { "pmu", "pfm", NULL, NULL },
	[CATEGORY_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event", "tracepoint" },
};

struct lister {
	FILE *out;
	const struct list_settings *settings;
	struct arena arena;
	size_t shown;
	struct metric_table metrics;
	struct buffer text;
	struct json json;
	char **binaries; /* whose USDT probes are wanted; ends with NULL */
};

static void add_unless_empty(struct lister *lister, const char *key, const char *text)
{
	if (text && *text)
		json_add_text(&lister->json, key, text_printable(&lister->arena, text));
}

static const char *unit_of(enum event_category category, const struct known_event *event)
{
	return event->pmu ? event->pmu : categories[category].unit;
}

static void add_event_as_json(struct lister *lister, enum event_category category,
			      const struct known_event *event)
{
	json_begin_object(&lister->json, NULL);
	add_unless_empty(lister, "Unit", unit_of(category, event));
	add_unless_empty(lister, "EventName", event->name);
	add_unless_empty(lister, "EventAlias", event->alias);
	add_unless_empty(lister, "EventType", categories[category].label);
	add_unless_empty(lister, "BriefDescription", event->description);
	if (event->terms)
		add_unless_empty(lister, "Encoding",
				 arena_format(&lister->arena, "%s/%s/", event->pmu, event->terms));
	json_end_object(&lister->json);
}

static void print_metric(struct lister *lister, const struct metric_definition *metric)
{
	const struct list_settings *settings = lister->settings;

	lister->shown++;
	if (settings->json) {
		json_begin_object(&lister->json, NULL);
		add_unless_empty(lister, "MetricGroup", metric->groups);
		add_unless_empty(lister, "MetricName", metric->name);
		add_unless_empty(lister, "MetricExpr", metric->formula);
		add_unless_empty(lister, "ScaleUnit", metric->scale_unit);
		add_unless_empty(lister, "BriefDescription", metric->description);
		json_end_object(&lister->json);
		return;
	}
	fprintf(lister->out, settings->names_only ? "%s " : "  %s\n", metric->name);
	if (!settings->names_only && !settings->no_descriptions && *metric->description)
		fprintf(lister->out, "       [%s]\n", metric->description);
	if (!settings->names_only && settings->details)
		fprintf(lister->out, "       [%s]\n", metric->formula);
}

static void print_metrics(struct lister *lister, const char *pattern)
{
	array_for_each (metric, &lister->metrics.metrics)
		if (!lister->settings->unit && fnmatch(pattern, metric->name, FNM_CASEFOLD) == 0)
			print_metric(lister, metric);
}

static void print_metric_groups(struct lister *lister)
{
	struct interner groups = { 0 };

	array_for_each (metric, &lister->metrics.metrics) {
		char *rest = arena_copy_string(&lister->arena, metric->groups);

		for (const char *name; (name = text_next_item(&rest, ";"));)
			intern_text(&groups, name);
	}
	array_for_each (group, &groups.values) {
		if (lister->settings->json) {
			json_begin_object(&lister->json, NULL);
			add_unless_empty(lister, "MetricGroup", group->bytes);
			json_end_object(&lister->json);
		} else {
			fprintf(lister->out, lister->settings->names_only ? "%s " : "%s\n",
				(const char *)group->bytes);
		}
	}
	interner_free(&groups);
}

static void print_line(const struct lister *lister, const char *name, const char *label)
{
	fprintf(lister->out, "  %-50s [%s]\n", name, label);
}

static void print_event(struct lister *lister, enum event_category category,
			const struct known_event *event, bool starts_pmu)
{
	const struct list_settings *settings = lister->settings;
	const char *name = text_printable(&lister->arena, event->name);

	if (settings->json) {
		add_event_as_json(lister, category, event);
	} else if (settings->names_only) {
		fprintf(lister->out, "%s ", name);
	} else if (category == CATEGORY_VENDOR) {
		if (starts_pmu)
			fprintf(lister->out, "\n%s:\n", event->pmu);
		fprintf(lister->out, "  %s\n", name);
		if (!settings->no_descriptions)
			fprintf(lister->out, "       [%s]\n", event->description);
	} else {
		if (event->alias && category != CATEGORY_PMU)
			name = arena_format(&lister->arena, "%s OR %s", name, event->alias);
		print_line(lister, name, categories[category].label);
		if (settings->details && event->terms)
			fprintf(lister->out, "        %s/%s/\n", event->pmu,
				text_printable(&lister->arena, event->terms));
	}
	lister->shown++;
}

/* Being forbidden says nothing of the hardware, so such an event is shown. */
static bool can_be_counted(enum event_category category, const struct known_event *event)
{
	if (category != CATEGORY_HARDWARE && category != CATEGORY_CACHE)
		return true;

	int cause = event_refusal_to_count(event->type, event->config);

	return !cause || cause == EACCES;
}

static bool matches(const struct known_event *event, const char *pattern)
{
	return fnmatch(pattern, event->name, FNM_CASEFOLD) == 0 ||
	       (event->alias && fnmatch(pattern, event->alias, FNM_CASEFOLD) == 0);
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct known_event *)left)->name,
		      ((const struct known_event *)right)->name);
}

static bool print_category(struct lister *lister, enum event_category category, const char *pattern)
{
	struct known_list events = { 0 };
	const char *pmu = NULL;
	struct error error;
	bool is_known = known_events_add(&lister->arena, category, &events, &error);

	if (!is_known)
		terminal_say(error.message);
	if (category != CATEGORY_TOOL && category != CATEGORY_VENDOR)
		array_sort(&events, by_name);
	array_for_each (event, &events) {
		const char *unit = lister->settings->unit;

		if (!matches(event, pattern) ||
		    (unit && fnmatch(unit, unit_of(category, event), FNM_CASEFOLD) != 0) ||
		    !can_be_counted(category, event))
			continue;
		print_event(lister, category, event, event->pmu != pmu);
		pmu = event->pmu;
	}
	array_free(&events);
	return is_known;
}

/* Without binaries, those of all that is running. */
static void print_usdt(struct lister *lister, const char *pattern)
{
	static const struct target everything = { .all_cpus = true };
	struct text_list paths = { 0 };
	struct usdt_listings listings = { 0 };

	target_binaries_list(&lister->arena, *lister->binaries ? NULL : &everything,
			     lister->binaries, &paths);
	if (!lister->settings->unit)
		usdt_list(&lister->arena, &paths, pattern, &listings);
	array_for_each (listing, &listings) {
		const char *path = text_printable(&lister->arena, listing->path);

		lister->shown++;
		if (lister->settings->json) {
			json_begin_object(&lister->json, NULL);
			add_unless_empty(lister, "EventName", listing->name);
			add_unless_empty(lister, "EventType", "SDT event");
			add_unless_empty(lister, "BriefDescription", path);
			json_end_object(&lister->json);
		} else if (lister->settings->names_only) {
			fprintf(lister->out, "%s ", listing->name);
		} else {
			fprintf(lister->out, "  %-50s [SDT event] %s\n", listing->name, path);
		}
	}
	array_free(&paths);
	array_free(&listings);
}

static void print_everything(struct lister *lister)
{
	for (unsigned category = 0; category < CATEGORY_TRACEPOINT; category++)
		print_category(lister, category, "*");
	if (!lister->settings->names_only && !lister->settings->json && !lister->settings->unit) {
		print_line(lister, "rNNN", "Raw hardware event descriptor");
		print_line(lister, "cpu/t1=v1[,t2=v2,t3 ...]/modifier",
			   "Raw hardware event descriptor");
		print_line(lister, "mem:<addr>[/len][:access]", "Hardware breakpoint");
		print_line(lister, "u[ret]probe:<binary>:<function>", "Function in a binary");
		print_line(lister, "k[ret]probe:<function>", "Function in the kernel");
		print_line(lister, "sdt_<provider>:<name>", "USDT probe; see plumb list sdt");
	}
	print_category(lister, CATEGORY_TRACEPOINT, "*");
}

/* SYSTEM:NAME with wildcards, or any part of a name. */
static bool print_matches(struct lister *lister, const char *choice)
{
	size_t shown_before = lister->shown;
	bool is_complete = true;

	if (strchr(choice, ':'))
		is_complete = print_category(lister, CATEGORY_TRACEPOINT,
					     arena_format(&lister->arena, "%s%s%s",
							  *choice == ':' ? "*" : "", choice,
							  text_ends_with(choice, ":") ? "*" : ""));
	else
		for (unsigned category = 0; category < CATEGORY_COUNT; category++)
			print_category(lister, category,
				       arena_format(&lister->arena, "*%s*", choice));
	print_metrics(lister, arena_format(&lister->arena, "*%s*", choice));
	if (text_starts_with(choice, "sdt_"))
		print_usdt(lister, arena_format(&lister->arena, "%s*", choice));
	if (is_complete && lister->shown == shown_before)
		terminal_say(arena_format(&lister->arena, "no event on this machine matches '%s'",
					  choice));
	return is_complete;
}

static bool print_choice(struct lister *lister, const char *choice)
{
	bool is_category = false, is_complete = true;

	for (unsigned category = 0; category < CATEGORY_COUNT; category++) {
		if (strcasecmp(choice, categories[category].word) != 0 &&
		    strcasecmp(choice, categories[category].other_word) != 0)
			continue;
		is_category = true;
		is_complete &= print_category(lister, category, "*");
	}
	if (strcasecmp(choice, "metric") == 0 || strcasecmp(choice, "metrics") == 0)
		print_metrics(lister, "*");
	else if (strcasecmp(choice, "metricgroup") == 0 || strcasecmp(choice, "metricgroups") == 0)
		print_metric_groups(lister);
	else if (strcasecmp(choice, "sdt") == 0)
		print_usdt(lister, "*");
	else if (!is_category)
		return print_matches(lister, choice);
	return is_complete;
}

static bool print_choices(struct lister *lister, char **words)
{
	bool is_complete = true;

	if (lister->settings->json)
		json_begin_list(&lister->json, NULL);
	if (!*words)
		print_everything(lister);
	/* All that follows a word about USDT probes names binaries. */
	for (lister->binaries = words;
	     *lister->binaries && strncasecmp(*lister->binaries++, "sdt", 3) != 0;)
		;
	for (char *rest; words < lister->binaries && (rest = *words++);)
		for (const char *choice; (choice = text_next_item(&rest, ", "));)
			is_complete &= print_choice(lister, choice);
	if (lister->settings->json) {
		json_end_list(&lister->json);
		fputs(buffer_text(&lister->text), lister->out);
	}
	if (lister->settings->json || lister->settings->names_only)
		fputc('\n', lister->out);
	return is_complete;
}

static bool list(struct lister *lister, char **words, bool wants_pager, bool *is_complete,
		 struct error *error)
{
	const char *path = lister->settings->output;
	struct buffer contents = { 0 };

	lister->out = path ? allocated(open_memstream((char **)&contents.items, &contents.count))
			   : terminal_open_output(wants_pager);
	*is_complete = print_choices(lister, words);
	if (!path)
		return terminal_close_output(lister->out, error);
	fclose(lister->out);

	bool written = output_file_write(path, &contents, error);

	array_free(&contents);
	return written;
}

int command_list(int argc, char **argv, const struct global_options *global)
{
	struct list_settings settings = { 0 };
	const struct command_line command = {
		.global = global,
		.usage =
			"plumb list [OPTIONS] [hw|sw|cache|pmu|tracepoint|metric|metricgroup|PATTERN]...\n"
			"       plumb list [OPTIONS] sdt[_PATTERN] [BINARY]...",
		.summary = "Lists the events that this machine has, as -e takes them.",
		.groups = &(struct option_group){ list_options, &settings },
		.group_count = 1,
		.takes_operands = true,
		.mixes_operands = true,
	};
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0)
		return status;

	struct lister lister = { .settings = &settings,
				 .json = { &lister.text, .layout = JSON_INDENTED } };
	struct error error;
	bool is_complete = true;

	if (settings.core_kind)
		settings.unit = arena_format(&lister.arena, "cpu_%s", settings.core_kind);

	bool listed = (!settings.json || json_is_available(&error)) &&
		      metric_table_load(&lister.metrics, settings.metrics_folder, &error) &&
		      list(&lister, argv + first, !global->no_pager, &is_complete, &error);

	metric_table_free(&lister.metrics);
	array_free(&lister.text);
	arena_free(&lister.arena);
	return terminal_conclude(listed, &error) || !is_complete;
}
