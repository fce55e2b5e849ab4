#include "base/file.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/helpers.h"
#include "commands/common/output_file.h"
#include "views/flame/flame_page.h"
#include "views/flame/flame_picture.h"
#include "views/text/json.h"

#include <strings.h>
#include <unistd.h>

struct flame_settings {
	const char *output, *base, *event, *title;
	bool opens;
};

#define AT(member) offsetof(struct flame_settings, member)

static const struct option_spec flame_options[] = {
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "a page, or with .svg a picture (default: flamegraph.html)" },
	{ 0, "diff", VALUE_REQUIRED, "BASE", option_set_text, AT(base),
	  "colour each frame by how its time has changed since this recording" },
	{ 'e', "event", VALUE_REQUIRED, "NAME", option_set_text, AT(event),
	  "only this event (default: all in a page, the first in a picture)" },
	{ 0, "title", VALUE_REQUIRED, "TEXT", option_set_text, AT(title),
	  "the heading (default: what was recorded)" },
	{ 0, "open", VALUE_NONE, NULL, option_set_flag, AT(opens),
	  "then show it, with $BROWSER or xdg-open" },
	NEEDLESS(0, "allow-download", VALUE_NONE, NULL, "the page needs no other file"),
	{ 0 },
};

static bool is_picture(const struct flame_settings *settings)
{
	const char *dot = strrchr(settings->output, '.');

	return dot && strcasecmp(dot, ".svg") == 0;
}

/* `base` is the table that it will be compared with, which may be all zeroes. */
static bool read_table(struct stack_table *table, struct reading *reading,
		       const struct flame_settings *settings, const struct stack_table *base,
		       struct timeline *timeline, struct error *error)
{
	const bool is_base = settings->base && !base->session;
	const struct stack_table_settings needs = { true, settings->event, &reading->diagnosis,
						    &reading->progress };

	reading->settings.waits = WAITS_MARKED;
	reading->itrace.usual_letters = ITRACE_OF_STACKS;
	reading->settings.merges_kinds_of_core = stack_table_merges_kinds(settings->event);
	/* A base's lines are of another version. */
	reading->settings.detail.lines = !is_picture(settings) && !is_base;
	reading->settings.compared_with = base->session;
	if (!reading_begin(reading, error) || !output_file_check(settings->output, reading, error))
		return false;
	reading->diagnosis.counts_missing_binaries = true;
	/* Where there is none, the page does without. */
	if (!settings->base && !is_picture(settings))
		timeline_attach(timeline, reading->session, error);

	bool was_read = stack_table_read(table, reading->session, &needs, error);

	if (was_read && timeline->session)
		timeline_finish(timeline);
	if (was_read && is_picture(settings))
		stack_table_keep_one_event(table);
	if (was_read && !table->shown.count)
		was_read = fail(
			error, "%s has no samples%s", reading_name(reading),
			reader_totals(reading->session->reader)->records_by_type[PERF_RECORD_SAMPLE]
				? " that pass the filters"
				: "");
	if (is_base)
		terminal_hide_progress();
	return was_read;
}

static bool add_recordings(struct flame *flame, struct timeline *timeline, struct reading *base,
			   struct reading *later, const struct flame_settings *settings,
			   struct error *error)
{
	struct stack_table before = { 0 }, after = { 0 };
	bool were_read =
		(!settings->base || read_table(&before, base, settings, &after, timeline, error)) &&
		read_table(&after, later, settings, &before, timeline, error);

	if (were_read && settings->base) {
		session_symbolize(base->session, NULL); /* with the later namesakes */
		flame_add(flame, &before, true);
	}
	if (were_read)
		flame_add(flame, &after, false);
	stack_table_free(&before);
	stack_table_free(&after);
	return were_read;
}

static struct flame_heading heading_of(const struct flame *flame, struct reading *reading,
				       const struct flame_settings *settings)
{
	const struct recording *recording = reading->session->recording;
	struct arena *arena = &reading->paths;
	const char *name = text_printable(arena, reading_name(reading));
	const char *title = settings->title ? text_printable(arena, settings->title)
					    : flame_title(flame, recording, arena);

	return (struct flame_heading){
		.title = title ? title : name,
		.name = name,
		.base = settings->base ? text_printable(arena, settings->base) : NULL,
		.filters = flame_filters(&reading->settings.filter, arena),
		.has_stacks = recording_has_field(recording, SAMPLE_STACK_FIELDS),
	};
}

static bool draw(struct flame *flame, const struct timeline *timeline, struct reading *reading,
		 const struct flame_settings *settings, struct error *error)
{
	const struct flame_heading heading = heading_of(flame, reading, settings);
	struct output_file out;

	if (!output_file_open(&out, settings->output, false, error))
		return false;

	struct findings findings = diagnosis_conclude(&reading->diagnosis);

	progress_begin(&reading->progress, "Writing", 0);
	flame_sort(flame);
	if (is_picture(settings))
		flame_picture_add(&out.relay.filling, flame, &heading);
	else
		flame_page_write(&out.relay, flame, timeline, &heading, &findings);
	findings_free(&findings);
	if (is_picture(settings) && !heading.has_stacks)
		notify(reading->session->notices, "%s has no stacks\n  Record with -g.",
		       heading.name);
	return output_file_close(&out, error);
}

static int flamegraph(struct reading *reading, const struct flame_settings *settings)
{
	struct reading base = reading_like(reading, settings->base);
	struct flame flame = { 0 };
	struct timeline timeline = { 0 };
	struct error error;
	bool drawn = (is_picture(settings) || json_is_available(&error)) &&
		     add_recordings(&flame, &timeline, &base, reading, settings, &error) &&
		     (!settings->base || flame_has_common_event(&flame) ||
		      fail(&error, "%s and %s have samples of no event in common", settings->base,
			   reading_name(reading))) &&
		     draw(&flame, &timeline, reading, settings, &error);

	flame_free(&flame);
	timeline_free(&timeline);
	base.tells_losses = drawn;
	reading_end(&base, NULL);
	return reading_end(reading, drawn ? NULL : &error);
}

/* The recording goes beside the page, so that none of the user's own is in the way. */
static bool record_first(struct reading *reading, struct flame_settings *settings,
			 const struct global_options *global, char **command, int *status,
			 struct error *error)
{
	const char *dot = strrchr(text_base_name(settings->output), '.');
	int stem = (int)(dot ? (size_t)(dot - settings->output) : strlen(settings->output));
	struct text_list flags = { 0 };

	if (reading->input)
		return fail(error, "-i names a recording, and a command makes one; give only one");
	reading->input = arena_format(&reading->paths, "%.*s.data", stem, settings->output);
	/* The last run's is about to get this name. */
	if (settings->base && file_is_same(settings->base, reading->input))
		settings->base = arena_format(&reading->paths, "%s.old", reading->input);
	else if (settings->base &&
		 file_is_same(settings->base,
			      arena_format(&reading->paths, "%s.old", reading->input)) &&
		 access(reading->input, F_OK) == 0)
		return fail(error,
			    "the new recording would take the place of %s\n  Copy that first.",
			    settings->base);
	array_push(&flags, "-g");
	if (reading->quiet)
		array_push(&flags, "-q");
	if (reading_is_by_wall(reading))
		array_push(&flags, reading->wakers ? "--wakers" : "--off-cpu");
	if (settings->event)
		array_push(&flags, arena_format(&reading->paths, "--event=%s", settings->event));
	settings->event = NULL;

	bool recorded = helper_record(global, reading->input, &flags, command, status, error);

	array_free(&flags);
	return recorded;
}

static bool check(const struct flame_settings *settings, char **operands, struct error *error)
{
	if (*operands && !text_equals(operands[-1], "--"))
		return fail(
			error,
			"'%s' is not an option of flamegraph\n  To name a recording, use -i. Put -- before a command.",
			*operands);
	return !text_equals(settings->output, "-") || (!*operands && !settings->opens) ||
	       fail(error, "--open and a command need a file\n  Name one with -o.");
}

int command_flamegraph(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct flame_settings settings = { .output = "flamegraph.html" };
	const struct option_group groups[] = { { flame_options, &settings },
					       { reading_wall_options, &reading },
					       { reading_itrace_options, &reading },
					       { reading_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage =
			"plumb flamegraph [-o FILE.html|FILE.svg] [OPTIONS] [-- COMMAND [ARGUMENTS]]",
		.summary = "Draws a recording as a flame graph, in one file that works offline.\n"
			   "A command is recorded first, to FILE.data.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0 || !check(&settings, argv + first, &error)) {
		reading_end(&reading, first < 0 ? NULL : &error);
		return first < 0 ? status : EXIT_USAGE;
	}
	status = EXIT_SUCCESS;
	if (first < argc &&
	    !record_first(&reading, &settings, global, argv + first, &status, &error))
		return reading_end(&reading, &error);
	if (flamegraph(&reading, &settings) != EXIT_SUCCESS)
		return status ? status : EXIT_FAILURE;
	if (first < argc && !reading.quiet)
		fprintf(stderr, "[ plumb flamegraph: Wrote %s ]\n", settings.output);
	if (settings.opens && !helper_open(settings.output, &error))
		return terminal_conclude(false, &error);
	return status;
}
