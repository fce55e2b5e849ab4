#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/output_file.h"
#include "views/flame/flame_page.h"
#include "views/flame/flame_picture.h"
#include "views/text/json.h"

#include <strings.h>

struct flame_settings {
	const char *output, *base, *event, *title;
};

#define AT(member) offsetof(struct flame_settings, member)

static const struct option_spec flame_options[] = {
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "a page, or with .svg a picture (default: flamegraph.html)" },
	{ 0, "diff", VALUE_REQUIRED, "BASE", option_set_text, AT(base),
	  "colour each frame by how its share has changed since this recording" },
	{ 'e', "event", VALUE_REQUIRED, "NAME", option_set_text, AT(event),
	  "only this event (default: all in a page, the first in a picture)" },
	{ 0, "title", VALUE_REQUIRED, "TEXT", option_set_text, AT(title),
	  "the heading (default: what was recorded)" },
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
	const struct stack_table_settings needs = { true, settings->event, &reading->diagnosis,
						    &reading->progress };

	reading->settings.waits = WAITS_MARKED;
	reading->settings.merges_kinds_of_core = stack_table_merges_kinds(settings->event);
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

/* The command that ran, if the recorder's own line shows where that starts. */
static const char *default_title(struct reading *reading)
{
	const struct recording *recording = reading->session->recording;
	const char *title = NULL;

	array_for_each (word, &recording->command_line)
		if (title)
			title = strlen(title) < 200 ? arena_format(&reading->paths, "%s%s%s", title,
								   *title ? " " : "", *word)
						    : title;
		else if (text_equals(*word, "--"))
			title = "";
	return title && *title ? title : reading_name(reading);
}

static bool draw(struct flame *flame, const struct timeline *timeline, struct reading *reading,
		 const struct flame_settings *settings, struct error *error)
{
	const char *title = text_printable(
		&reading->paths, settings->title ? settings->title : default_title(reading));
	struct findings findings = diagnosis_conclude(&reading->diagnosis);
	struct buffer out = { 0 };

	flame_sort(flame);
	if (is_picture(settings))
		flame_picture_add(&out, flame, title);
	else
		flame_page_add(&out, flame, timeline, title, &findings);

	bool written = output_file_write(settings->output, &out, false, error);

	findings_free(&findings);
	array_free(&out);
	return written;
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

int command_flamegraph(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct flame_settings settings = { .output = "flamegraph.html" };
	const struct option_group groups[] = { { flame_options, &settings },
					       { reading_wall_options, &reading },
					       { reading_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb flamegraph [-o FILE.html|FILE.svg] [OPTIONS]",
		.summary = "Draws a recording as a flame graph, in one file that works offline.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	int status;

	if (options_parse(&command, argc, argv, &status) >= 0)
		return flamegraph(&reading, &settings);
	reading_end(&reading, NULL);
	return status;
}
