#include "views/export/export.h"
#include "base/text.h"
#include "commands/common/output_file.h"
#include "views/text/json.h"

#include <strings.h>

enum format { FORMAT_FOLDED, FORMAT_PPROF, FORMAT_FIREFOX, FORMAT_PERFETTO };

struct export_settings {
	enum format format;
	const char *output, *event;
	bool counts_periods, wall;
};

static bool set_format(void *member, const char *value, struct error *error)
{
	static const char *const names[] = { "folded", "pprof", "firefox", "perfetto" };

	size_t index = text_index_among(value, names, COUNT_OF(names));

	*(enum format *)member = (enum format)index;
	return index < COUNT_OF(names) ||
	       fail(error, "'%s' is unknown\n  There are folded, pprof, firefox and perfetto.",
		    value);
}

#define AT(member) offsetof(struct export_settings, member)

static const struct option_spec export_options[] = {
	{ 0, "format", VALUE_REQUIRED, "FORMAT", set_format, AT(format),
	  "folded (default), pprof, firefox, or perfetto for the timeline" },
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "where to write (default: standard output)" },
	{ 'e', "event", VALUE_REQUIRED, "NAME", option_set_text, AT(event),
	  "only this event (default: all for pprof, and else the first)" },
	{ 0, "period", VALUE_NONE, NULL, option_set_flag, AT(counts_periods),
	  "for folded: add up periods, and not samples" },
	{ 0 },
};

static bool check(const struct export_settings *settings, struct error *error)
{
	if (settings->format == FORMAT_PERFETTO && settings->event)
		return fail(error,
			    "--event is not for perfetto, which has the waits of a timeline");
	if (settings->format != FORMAT_FOLDED && settings->counts_periods)
		return fail(error, "--period is for the folded format");
	return (settings->format < FORMAT_FIREFOX || json_is_available(error)) &&
	       (settings->format != FORMAT_PPROF || export_pprof_is_available(error));
}

static void encode(struct relay *out, struct stack_table *table, struct timeline *timeline,
		   const struct export_settings *settings)
{
	if (timeline->session)
		timeline_finish(timeline);
	if (settings->format == FORMAT_PERFETTO) {
		export_perfetto(out, timeline);
		return;
	}
	if (settings->format == FORMAT_PPROF) {
		export_pprof(out, table);
		return;
	}
	stack_table_keep_one_event(table);
	if (settings->format == FORMAT_FOLDED)
		export_folded(out, table, settings->counts_periods || settings->wall);
	else
		export_firefox(out, table, timeline);
}

/* Nothing is held back, as a trace has millions of calls. */
static bool export_traced_calls(struct reading *reading, const char *path, struct error *error)
{
	const struct recording *recording = reading->session->recording;
	struct output_file out;
	struct error unwritten;

	if (!(event_fields(*array_last(&recording->events)) & PERF_SAMPLE_TIME))
		return fail(
			error,
			"the trace in %s has no times, so its calls have no durations\n  Record with Intel PT and its tsc.",
			reading_name(reading));
	if (!output_file_open(&out, path, false, error))
		return false;

	bool was_read = export_calls(&out.relay, reading->session, error);

	return output_file_close(&out, was_read ? error : &unwritten) && was_read;
}

static bool export(struct reading *reading, const struct export_settings *settings,
		   struct error *error)
{
	const struct stack_table_settings needs = { settings->format == FORMAT_FIREFOX,
						    settings->event,
						    reading->quiet ? NULL : &reading->diagnosis,
						    &reading->progress };
	struct stack_table table;
	struct timeline timeline = { 0 };
	struct output_file out;

	reading->settings.merges_kinds_of_core = stack_table_merges_kinds(settings->event);
	reading->settings.detail.lines = settings->format == FORMAT_PPROF;
	reading->settings.waits =
		settings->format >= FORMAT_FIREFOX ? WAITS_AT_PLACES : WAITS_AS_STORED;
	reading->itrace.start.needs_depths = settings->format == FORMAT_PERFETTO;
	reading->itrace.usual_letters =
		settings->format == FORMAT_PERFETTO ? "cre" : ITRACE_OF_STACKS;
	if (settings->format == FORMAT_PERFETTO && reading->itrace.letters)
		return fail(error, "--itrace is not for perfetto, which has each call");
	if (!check(settings, error) || !reading_begin(reading, error) ||
	    !output_file_check(settings->output, reading, error))
		return false;
	if (settings->format == FORMAT_PERFETTO && reading->session->itrace)
		return export_traced_calls(reading, settings->output, error);
	if (settings->format >= FORMAT_FIREFOX &&
	    !timeline_attach(&timeline, reading->session, error) &&
	    settings->format == FORMAT_PERFETTO)
		return false;

	bool was_read = stack_table_read(&table, reading->session, &needs, error);
	bool written = was_read && output_file_open(&out, settings->output,
						    settings->format == FORMAT_PPROF, error);

	if (written) {
		progress_begin(&reading->progress, "Writing", 0);
		encode(&out.relay, &table, &timeline, settings);
		written = output_file_close(&out, error);
	}
	if (written && !table.shown.count)
		notify(reading->session->notices, "%s has no samples that pass the filters",
		       reading_name(reading));
	stack_table_free(&table);
	timeline_free(&timeline);
	return written;
}

int command_export(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct export_settings settings = { .output = "-" };
	const struct option_group groups[] = { { export_options, &settings },
					       { reading_wall_options, &reading },
					       { reading_itrace_options, &reading },
					       { reading_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb export [--format FORMAT] [-o FILE] [OPTIONS]",
		.summary = "Writes a recording's stacks in another tool's format.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) >= 0) {
		settings.wall = reading_is_by_wall(&reading);
		return reading_end(&reading, export(&reading, &settings, &error) ? NULL : &error);
	}
	reading_end(&reading, NULL);
	return status;
}
