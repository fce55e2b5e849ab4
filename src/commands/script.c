#include "commands/common/reading.h"
#include "plugins/dlfilter.h"
#include "plugins/plugin.h"
#include "views/script/script_text.h"

struct script_settings {
	struct script_layout layout;
	const char *plugin, *filter;
	struct text_list filter_arguments;
};

static bool set_fields(void *member, const char *value, struct error *error)
{
	return field_choice_parse(member, value, error);
}

#define AT(member) offsetof(struct script_settings, member)

static const struct option_spec script_options[] = {
	{ 'F', "fields", VALUE_REQUIRED, "LIST", set_fields, AT(layout.fields),
	  "print these fields; +FIELD and -FIELD change the default;\n"
	  "hw:, sw: or trace: in front limits it to those events" },
	{ 'G', "hide-call-graph", VALUE_NONE, NULL, option_set_flag, AT(layout.hide_stacks),
	  "print one line for each sample" },
	{ 0, "ns", VALUE_NONE, NULL, option_set_flag, AT(layout.nanoseconds),
	  "print times to the nanosecond" },
	{ 0, "full-source-path", VALUE_NONE, NULL, option_set_flag, AT(layout.full_source_path),
	  "print whole paths in srcline" },
	{ 's', "script", VALUE_REQUIRED, "PLUGIN.so", option_set_text, AT(plugin),
	  "give the samples to a plugin, with any ARGUMENTS, and print none" },
	{ 0, "dlfilter", VALUE_REQUIRED, "FILTER.so", option_set_text, AT(filter),
	  "let a filter built for perf choose the samples" },
	{ 0, "dlarg", VALUE_REQUIRED, "TEXT", option_add_text, AT(filter_arguments),
	  "an argument for that filter; may be repeated" },
	{ 0 },
};

static bool check(const struct script_settings *settings, char **operands, struct error *error)
{
	if (*operands && !settings->plugin)
		return fail(error,
			    "'%s' is not an option of script\n  To name a recording, use -i.",
			    *operands);
	return !settings->filter_arguments.count || settings->filter ||
	       fail(error, "--dlarg is for a filter\n  Name one with --dlfilter.");
}

static bool run_plugin(const struct plumb_plugin *plugin, const char *name, char **operands,
		       struct session *session, struct error *error)
{
	ARRAY(char *) arguments = { 0 };

	array_push(&arguments, (char *)name);
	do
		array_push(&arguments, *operands);
	while (*operands++);

	bool has_run = plugin_run(plugin, session, arguments.items, error);

	array_free(&arguments);
	return has_run;
}

static bool take_samples(struct reading *reading, const struct script_settings *settings,
			 struct dlfilter *filter, char **operands, struct error *error)
{
	const struct plumb_plugin *plugin =
		settings->plugin ? plugin_load(settings->plugin, error) : NULL;

	if ((settings->plugin && !plugin) || !reading_open(reading, error))
		return false;
	reading->settings.filtering = filter ? DROPS_NONE : DROPS_ALL;
	reading->settings.detail.lines = field_choice_needs_lines(&settings->layout.fields);
	reading->settings.detail.inlines |= plugin && reading->inlines;
	if (!reading_start(reading, error))
		return false;

	struct session *session = reading->session;

	reading->wants_pager &= !plugin && !filter; /* they write to standard output itself */

	FILE *out = reading_output(reading);

	if (reading->header_only)
		return true;
	if (filter && !dlfilter_start(filter, session, error))
		return false;
	return plugin ? run_plugin(plugin, settings->plugin, operands, session, error)
		      : script_text_print(out, session, &settings->layout, error);
}

static bool script(struct reading *reading, const struct script_settings *settings, char **operands,
		   struct error *error)
{
	const struct text_list *arguments = &settings->filter_arguments;
	struct dlfilter *filter = NULL;
	struct error later;

	if (settings->filter &&
	    !(filter = dlfilter_load(settings->filter, (char **)arguments->items, arguments->count,
				     error)))
		return false;

	bool were_taken = take_samples(reading, settings, filter, operands, error);

	return dlfilter_finish(filter, were_taken ? error : &later) && were_taken;
}

int command_script(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct script_settings settings = { 0 };
	const struct option_group groups[] = { { script_options, &settings },
					       { reading_header_options, &reading },
					       { reading_script_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb script [OPTIONS] [-s PLUGIN.so [--] [ARGUMENTS]]",
		.summary = "Prints each sample in a recording, with its stack.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.values = { "Fields", script_field_help },
		.takes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	settings.layout.shares_output = settings.filter;
	if (first < 0) {
		reading_end(&reading, NULL);
	} else if (!check(&settings, argv + first, &error)) {
		reading_end(&reading, &error);
		status = EXIT_USAGE;
	} else {
		status = reading_end(&reading, script(&reading, &settings, argv + first, &error)
						       ? NULL
						       : &error);
	}
	array_free(&settings.filter_arguments);
	return status;
}
