#include "base/file.h"
#include "base/text.h"
#include "capture/events/event_open.h"
#include "capture/events/known_events.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

struct list_settings {
	bool names_only, details, no_descriptions;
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
	{ 0 },
};

static const struct {
	const char *word, *other_word, *label;
} categories[CATEGORY_COUNT] = {
	[CATEGORY_HARDWARE] = { "hw", "hardware", "Hardware event" },
	[CATEGORY_SOFTWARE] = { "sw", "software", "Software event" },
	[CATEGORY_TOOL] = { "sw", "software", "Tool event" },
	[CATEGORY_CACHE] = { "cache", "hwcache", "Hardware cache event" },
	[CATEGORY_PMU] = { "pmu", "pmu", "Kernel PMU event" },
	[CATEGORY_VENDOR] = { "pmu", "pfm", NULL },
	[CATEGORY_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event" },
};

struct lister {
	FILE *out;
	const struct list_settings *settings;
	struct arena arena;
	size_t shown;
};

static void print_line(const struct lister *lister, const char *name, const char *label)
{
	fprintf(lister->out, "  %-50s [%s]\n", name, label);
}

static void print_event(struct lister *lister, enum event_category category,
			const struct known_event *event, bool starts_pmu)
{
	const struct list_settings *settings = lister->settings;
	const char *name = text_printable(&lister->arena, event->name);

	if (settings->names_only) {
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
		if (!matches(event, pattern) || !can_be_counted(category, event))
			continue;
		print_event(lister, category, event, event->pmu != pmu);
		pmu = event->pmu;
	}
	array_free(&events);
	return is_known;
}

static void print_everything(struct lister *lister)
{
	for (unsigned category = 0; category < CATEGORY_TRACEPOINT; category++)
		print_category(lister, category, "*");
	if (!lister->settings->names_only) {
		print_line(lister, "rNNN", "Raw hardware event descriptor");
		print_line(lister, "cpu/t1=v1[,t2=v2,t3 ...]/modifier",
			   "Raw hardware event descriptor");
		print_line(lister, "mem:<addr>[/len][:access]", "Hardware breakpoint");
		print_line(lister, "u[ret]probe:<binary>:<function>", "Function in a binary");
	}
	print_category(lister, CATEGORY_TRACEPOINT, "*");
}

/* A category, SYSTEM:NAME with wildcards, or any part of a name. */
static bool print_choice(struct lister *lister, const char *choice)
{
	bool is_category = false, is_complete = true;
	size_t shown_before = lister->shown;

	for (unsigned category = 0; category < CATEGORY_COUNT; category++) {
		if (strcasecmp(choice, categories[category].word) != 0 &&
		    strcasecmp(choice, categories[category].other_word) != 0)
			continue;
		is_category = true;
		is_complete &= print_category(lister, category, "*");
	}
	if (is_category)
		return is_complete;
	if (strchr(choice, ':'))
		is_complete = print_category(lister, CATEGORY_TRACEPOINT,
					     arena_format(&lister->arena, "%s%s%s",
							  *choice == ':' ? "*" : "", choice,
							  text_ends_with(choice, ":") ? "*" : ""));
	else
		for (unsigned category = 0; category < CATEGORY_COUNT; category++)
			print_category(lister, category,
				       arena_format(&lister->arena, "*%s*", choice));
	if (is_complete && lister->shown == shown_before)
		terminal_say(arena_format(&lister->arena, "no event on this machine matches '%s'",
					  choice));
	return is_complete;
}

int command_list(int argc, char **argv, const struct global_options *global)
{
	struct list_settings settings = { 0 };
	const struct command_line command = {
		.command = global->command,
		.usage = "plumb list [OPTIONS] [hw|sw|cache|pmu|tracepoint|PATTERN]...",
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

	struct lister lister = { .out = terminal_open_output(!global->no_pager),
				 .settings = &settings };
	bool is_complete = true;
	struct error error;

	if (first == argc)
		print_everything(&lister);
	for (int i = first; i < argc; i++) {
		char *rest = argv[i];

		for (const char *choice; (choice = text_next_item(&rest, ", "));)
			is_complete &= print_choice(&lister, choice);
	}
	if (settings.names_only)
		fputc('\n', lister.out);
	arena_free(&lister.arena);
	if (terminal_close_output(lister.out, &error))
		return is_complete ? EXIT_SUCCESS : EXIT_FAILURE;
	terminal_say(error.message);
	return EXIT_FAILURE;
}
