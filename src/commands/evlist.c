#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "perfdata/event_lines.h"

#define AT(member) offsetof(struct event_detail, member)

static const struct option_spec evlist_options[] = {
	{ 'F', "freq", VALUE_NONE, NULL, option_set_flag, AT(frequency),
	  "add each event's frequency or period" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(attributes),
	  "add all of each event's attributes" },
	{ 'g', "group", VALUE_NONE, NULL, option_set_flag, AT(groups),
	  "show the events of a group together, in braces" },
	{ 0, "trace-fields", VALUE_NONE, NULL, option_set_flag, AT(trace_fields),
	  "add the names of a tracepoint's fields" },
	{ 0 },
};

int command_evlist(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct event_detail settings = { 0 };
	const struct option_group groups[] = { { evlist_options, &settings },
					       { reading_input_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb evlist [OPTIONS]",
		.summary = "Lists the events in a recording.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) < 0)
		return status;
	if (settings.groups && (settings.attributes || settings.frequency)) {
		terminal_say("--group cannot be combined with --verbose or --freq");
		return EXIT_USAGE;
	}
	reading.tells_losses = false;
	if (!reading_begin(&reading, &error))
		return reading_end(&reading, &error);
	event_lines_print(reading_output(&reading), reading.session->recording, settings);
	return reading_end(&reading, NULL);
}
