#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "perfdata/attr_text.h"

#include <inttypes.h>

struct evlist_settings {
	bool frequency, verbose, groups;
};

#define AT(member) offsetof(struct evlist_settings, member)

static const struct option_spec evlist_options[] = {
	{ 'F', "freq", VALUE_NONE, NULL, option_set_flag, AT(frequency),
	  "add each event's frequency or period" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose),
	  "add all of each event's attributes" },
	{ 'g', "group", VALUE_NONE, NULL, option_set_flag, AT(groups),
	  "show the events of a group together, in braces" },
	{ 0 },
};

/* The fields are those of --header, with other punctuation. */
static void print_attributes(FILE *out, const struct perf_event_attr *attr)
{
	char *fields;
	size_t size;
	FILE *text = allocated(open_memstream(&fields, &size));

	attr_text_print(text, attr);
	fclose(text);
	for (const char *at = fields; *at; at++) {
		bool is_sign = text_starts_with(at, " =");

		fputc(is_sign || at == fields ? ':' : *at, out);
		at += is_sign;
	}
	free(fields);
}

static void print_event(FILE *out, const struct event *event,
			const struct evlist_settings *settings)
{
	const struct event_group *group =
		settings->groups && event->group && event->group->count > 1 ? event->group : NULL;

	if (group && event->index == group->first)
		fprintf(out, "%s{", group->name ? group->name : "");
	fputs(event->name, out);
	if (settings->verbose)
		print_attributes(out, &event->attr);
	else if (settings->frequency)
		fprintf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			(uint64_t)event->attr.sample_period);
	if (!group)
		fputc('\n', out);
	else
		fputs(event->index + 1 == group->first + group->count ? "}\n" : ",", out);
}

int command_evlist(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct evlist_settings settings = { 0 };
	const struct option_group groups[] = { { evlist_options, &settings },
					       { reading_input_options, &reading } };
	const struct command_line command = {
		.command = global->command,
		.usage = "plumb evlist [OPTIONS]",
		.summary = "Lists the events in a recording.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) < 0)
		return status;
	if (settings.groups && (settings.verbose || settings.frequency)) {
		terminal_say("--group cannot be combined with --verbose or --freq");
		return EXIT_USAGE;
	}
	reading.tells_losses = false;
	if (!reading_begin(&reading, &error))
		return reading_end(&reading, &error);

	FILE *out = reading_output(&reading);

	array_for_each (event, &reading.session->recording->events)
		print_event(out, *event, &settings);
	return reading_end(&reading, NULL);
}
