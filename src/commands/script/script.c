#include "commands/common/output_file.h"
#include "commands/script/named_scripts.h"
#include "commands/script/script_options.h"
#include "plugins/dlfilter.h"
#include "plugins/plugin.h"
#include "plugins/python/python_script.h"
#include "views/header/record_text.h"

#include <strings.h>

struct script {
	struct reading reading;
	struct script_settings settings;
	const struct config *config;
	ARRAY(char *) arguments; /* of the script or the plugin, from its own name on */
	int status; /* of the script */
};

static bool check(const struct script_settings *settings, struct error *error)
{
	if (settings->layout.since_first && settings->layout.since_previous)
		return fail(error,
			    "--reltime and --deltatime are for the same column; give only one");
	if (settings->language && strcasecmp(settings->language, "python") != 0 &&
	    strcasecmp(settings->language, "py") != 0)
		return fail(error, "-g: plumb writes scripts only in Python");
	return !settings->filter_arguments.count || settings->filter ||
	       fail(error, "--dlarg is for a filter\n  Name one with --dlfilter.");
}

/* NULL if it names none. */
static const char *python_path(const char *name)
{
	if (!name || !(text_starts_with(name, "python:") || text_starts_with(name, "py:")))
		return name && text_ends_with(name, ".py") ? name : NULL;
	return strchr(name, ':') + 1;
}

static bool run_python(struct script *script, struct error *error)
{
	ARRAY(struct script_setting) settings = { 0 };

	array_for_each (entry, &script->config->entries)
		array_push(&settings, (struct script_setting){ entry->key, entry->value });
	script->arguments.items[0] = (char *)python_path(script->settings.plugin);
	fflush(stdout);

	bool has_run = python_script_run(
		&(struct python_script){ script->arguments.items, settings.items, settings.count },
		script->reading.session, &script->status, error);

	array_free(&settings);
	return has_run;
}

static bool generate_script(const struct session *session, struct error *error)
{
	struct buffer text = { 0 };

	python_script_generate(&text, session->recording);

	bool written = output_file_write("perf-script.py", &text, error);

	if (written)
		notify(session->notices, "generated Python script: perf-script.py");
	array_free(&text);
	return written;
}

static void choose_samples_of_trace(struct itrace_choice *choice,
				    const struct script_settings *settings)
{
	const struct script_layout *layout = &settings->layout;

	choice->usual_letters = settings->trace_letters ? settings->trace_letters : "cxwpe";
	choice->start = (struct itrace_options){
		.unit = PERIOD_INSTRUCTIONS,
		.period = 1,
		.needs_depths = field_choice_adds(&layout->fields, "callindent") ||
				layout->graph_functions.values.count,
	};
}

static bool open_session(struct script *script, bool has_filter, struct error *error)
{
	struct reading *reading = &script->reading;
	struct script_settings *settings = &script->settings;

	settings->dumps |= reading->keeps_file_order = settings->dumps_unsorted;
	reading->passes_all = reading->passes_metadata =
		settings->dumps || settings->layout.records.rounds;
	reading->passes_all |= python_path(settings->plugin) != NULL; /* for the counts of stat */
	if (!settings->dumps && !reading->header_only)
		choose_samples_of_trace(&reading->itrace, settings);
	if (!reading_open(reading, error))
		return false;
	if (reader_recording(reading->reader)->has_counts && !reading->passes_all &&
	    !reading->header_only)
		return fail(
			error,
			"%s has counts, and no samples\n  Use `plumb stat report`, or a script with -s.",
			reading_name(reading));
	reading->settings.filtering = has_filter ? DROPS_NONE : DROPS_ALL;
	reading->settings.filter.address_range = settings->address_range;
	reading->settings.detail.lines =
		field_choice_needs_lines(&settings->layout.fields) || python_path(settings->plugin);
	reading->settings.detail.inlines |= settings->plugin && reading->inlines;
	settings->layout.split_from = settings->splits ? reading->input : NULL;
	if (field_choice_adds(&settings->layout.fields, "tod") &&
	    !reader_recording(reading->reader)->clock_reference.time_of_day)
		return fail(
			error,
			"cannot print the field 'tod': the recording does not tie its clock to the date\n"
			"  With perf, record with -k mono.");
	return reading_start(reading, error);
}

static bool take_samples(struct script *script, struct dlfilter *filter, struct error *error)
{
	struct reading *reading = &script->reading;
	const struct script_settings *settings = &script->settings;
	bool is_plugin = settings->plugin && !python_path(settings->plugin);
	const struct plumb_plugin *plugin = is_plugin ? plugin_load(settings->plugin, error) : NULL;

	if ((is_plugin && !plugin) || !open_session(script, filter, error))
		return false;

	struct session *session = reading->session;

	if (settings->language)
		return generate_script(session, error);
	reading->wants_pager &=
		!settings->plugin && !filter; /* they write to standard output itself */

	FILE *out = reading_output(reading);

	if (reading->header_only)
		return true;
	if (filter && !dlfilter_start(filter, session, error))
		return false;
	if (settings->dumps)
		return record_text_dump(out, session, reading->input, error);
	if (settings->plugin)
		return plugin ? plugin_run(plugin, session, script->arguments.items, error)
			      : run_python(script, error);
	return script_text_print(out, session, &settings->layout, error);
}

static bool run(struct script *script, char **operands, struct error *error)
{
	struct script_settings *settings = &script->settings;
	const struct text_list *arguments = &settings->filter_arguments;
	struct dlfilter *filter = NULL;
	struct error later;

	array_push(&script->arguments, (char *)settings->plugin);
	do
		array_push(&script->arguments, *operands);
	while (*operands++);
	settings->layout.shares_output = settings->filter;
	if (settings->filter &&
	    !(filter = dlfilter_load(settings->filter, (char **)arguments->items, arguments->count,
				     error)))
		return false;

	bool were_taken = take_samples(script, filter, error);

	return dlfilter_finish(filter, were_taken ? error : &later) && were_taken;
}

int command_script(int argc, char **argv, const struct global_options *global)
{
	struct script script = { reading_defaults(global), .config = &global->config };
	struct script_settings *settings = &script.settings;
	const struct option_group groups[] = { { script_options, settings },
					       { reading_header_options, &script.reading },
					       { reading_script_options, &script.reading },
					       { reading_switch_options, &script.reading },
					       { reading_itrace_options, &script.reading },
					       { reading_other_options, &script.reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb script [OPTIONS] [-s SCRIPT.py|PLUGIN.so [--] [ARGUMENTS]]\n"
			 "       plumb script [record|report] NAME [ARGUMENTS]",
		.summary =
			"Prints each sample in a recording, with its stack, or gives it to a script.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.values = { "Fields", script_field_help },
		.takes_operands = true,
	};
	struct error error;
	bool has_failed = false;
	int first = options_parse(&command, argc, argv, &script.status);

	if (first >= 0 && (has_failed = !check(settings, &error)))
		script.status = EXIT_USAGE;
	else if (first >= 0 && settings->lists)
		named_scripts_list();
	else if (first >= 0 && first < argc && !settings->plugin)
		script.status = named_script_run(
			(struct named_script_request){ argv + first, script.reading.input,
						       settings->all_cpus },
			global);
	else if (first >= 0)
		has_failed = !run(&script, argv + first, &error);

	int status = reading_end(&script.reading, has_failed ? &error : NULL);

	array_free(&script.arguments);
	array_free(&settings->filter_arguments);
	interner_free(&settings->layout.last_functions);
	interner_free(&settings->layout.graph_functions);
	return script.status ? script.status : status;
}
