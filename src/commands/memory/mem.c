#include "commands/common/subcommands.h"
#include "commands/memory/memory_record.h"
#include "commands/report/report.h"
#include "views/memory/access_list.h"

/* The flags before the subcommand. */
struct mem_settings {
	struct reading reading; /* first, as a subcommand gets only that */
	struct memory_choice choice;
	const char *separator;
	bool lists;
};

static int run_record(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	struct mem_settings *settings = (struct mem_settings *)reading;

	reading_end(reading, NULL);
	return memory_record(argc, argv, global, &settings->choice);
}

static bool show(struct report_settings *settings, struct error *error)
{
	struct reading *reading = &settings->reading;
	const struct access_list_layout layout = { settings->view.shown.layout.separator,
						   settings->shows_physical,
						   settings->shows_page_sizes };

	if (!settings->lists_accesses)
		return report_show(settings, error);
	reading->settings.filtering = DROPS_ALL;
	return reading_start(reading, error) &&
	       access_list_print(reading_output(reading), reading->session, layout, error);
}

#define AT(member) offsetof(struct report_settings, member)
#define LIST_HELP "only print each sample's addresses, weight and source"
#define SEPARATOR_HELP "separate columns with this, and do not pad them"

static const struct option_spec own_report_options[] = {
	{ 'T', "type-profile", VALUE_NONE, NULL, option_set_flag, AT(shows_types),
	  "show the types of the data, and not the code" },
	{ 'p', "phys-data", VALUE_NONE, NULL, option_set_flag, AT(shows_physical),
	  "show physical addresses too" },
	{ 0, "data-page-size", VALUE_NONE, NULL, option_set_flag, AT(shows_page_sizes),
	  "and the sizes of their pages" },
	{ 'D', "dump-raw-samples", VALUE_NONE, NULL, option_set_flag, AT(lists_accesses),
	  LIST_HELP },
	{ 'x', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text,
	  AT(view.shown.layout.separator), SEPARATOR_HELP },
	{ 0 },
};

static int run_report(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	const struct mem_settings *given = (struct mem_settings *)reading;
	const struct report_preset preset = {
		"plumb mem report [OPTIONS]",
		"Shows the accesses to memory in a recording, weighed by their latency.",
		own_report_options, show
	};
	struct report_settings settings;

	report_settings_init(&settings, global);
	settings.reading = *reading;
	settings.view.shown.layout.is_by_weight = settings.view.measures.samples = true;
	settings.view.shown.layout.separator = given->separator;
	if (given->choice.cpus)
		array_push(&settings.reading.settings.filter.cpus, given->choice.cpus);
	settings.lists_accesses = given->lists;
	settings.shows_physical = given->choice.with_physical;
	settings.shows_page_sizes = given->choice.with_page_sizes;
	return report_run(&settings, &preset, argc, argv, global);
}

#undef AT
#define AT(member) offsetof(struct mem_settings, member)

static const struct option_spec common_options[] = {
	{ 't', "type", VALUE_REQUIRED, "KINDS", option_set_kinds_of_access, AT(choice.kinds),
	  "record load, store, or load,store (default)" },
	{ 'C', "cpu", VALUE_REQUIRED, "LIST", option_set_text, AT(choice.cpus),
	  "record or show only these CPUs" },
	{ 'p', "phys-data", VALUE_NONE, NULL, option_set_flag, AT(choice.with_physical),
	  "record or show physical addresses too" },
	{ 0, "data-page-size", VALUE_NONE, NULL, option_set_flag, AT(choice.with_page_sizes),
	  "and the sizes of their pages" },
	{ 'D', "dump-raw-samples", VALUE_NONE, NULL, option_set_flag, AT(lists), LIST_HELP },
	{ 'x', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text, AT(separator),
	  SEPARATOR_HELP },
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it says what is wrong unasked"),
	{ 0 },
};

int command_mem(int argc, char **argv, const struct global_options *global)
{
	static const struct subcommand subcommands[] = {
		{ "record", run_record, .purpose = "sample loads and stores" },
		{ "report", run_report, .purpose = "show the data that they access" },
		{ 0 },
	};
	struct mem_settings settings = { .reading = reading_defaults(global) };
	const struct option_group groups[] = { { reading_input_options, &settings.reading },
					       { common_options, &settings } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb mem [OPTIONS] record|report [ITS OPTIONS]",
		.summary = "Records and shows accesses to memory.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};

	return subcommand_run(subcommands, &command, argc, argv, &settings.reading);
}
