#include "base/text.h"
#include "binary/archive/archive_contents.h"
#include "binary/files/archive_layout.h"
#include "cli/terminal.h"
#include "commands/common/output_file.h"
#include "commands/common/reading.h"

#include <signal.h>
#include <sys/stat.h>

static const struct option_spec archive_options[] = {
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, 0,
	  "the archive (default: the recording's name, with .tar.bz2 added)" },
	{ 0 },
};

static void print_instructions(struct reading *reading, const char *output,
			       struct archive_totals totals)
{
	const char *shown = text_printable(&reading->paths, output);

	reading->wants_pager = false;
	fprintf(reading_output(reading),
		"%s has the files for %zu %s%s.\n"
		"Take it along with the recording, and there run:\n\n"
		"  mkdir -p ~/.debug && tar xf %s -C ~/.debug\n",
		shown, totals.added, totals.added == 1 ? "binary" : "binaries",
		totals.left_out ? ", and lacks those named above" : "", text_base_name(shown));
}

/* Beside the recording, even if that is a folder and its name ends with a slash. */
static const char *default_output(struct reading *reading)
{
	size_t length = strlen(reading->input);

	while (length > 1 && reading->input[length - 1] == '/')
		length--;
	return arena_format(&reading->paths, "%.*s.tar.bz2", (int)length, reading->input);
}

static bool archive(struct reading *reading, const char *output, struct error *error)
{
	if (!archive_writer_is_available(error) || !reading_begin(reading, error))
		return false;

	struct archive_request request = {
		.catalog = reading->session->catalog,
		.own_folder = archive_layout_folder(reading->fd, &reading->paths),
		.notices = &terminal_notices,
		.progress = &reading->progress,
	};

	if (!request.own_folder || (!output && text_equals(reading->input, "-")))
		return fail(error, "an archive is made for a recording in a file\n"
				   "  Save the recording first, and name it.");
	if (!output)
		output = default_output(reading);
	if (!output_file_check(output, reading, error))
		return false;
	signal(SIGXFSZ, SIG_IGN);

	bool *is_needed = session_find_binaries(reading->session, true, error);
	struct archive_writer *writer = is_needed ? archive_writer_open(output, error) : NULL;
	struct archive_totals totals = { 0 };

	request.is_needed = is_needed;
	if (writer)
		totals = archive_contents_write(writer, &request);
	free(is_needed);
	if (!writer || !archive_writer_close(writer, totals.added, error))
		return false;
	if (!totals.added)
		return fail(error, "there is nothing to archive for %s%s", reading->input,
			    totals.left_out ? "\n  Run this on the recorded machine, or give its "
					      "files with --symfs and --kallsyms."
					    : "");
	print_instructions(reading, output, totals);
	return true;
}

int command_archive(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	const char *output = NULL;
	const struct option_group groups[] = { { archive_options, &output },
					       { reading_input_options, &reading },
					       { reading_search_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb archive [OPTIONS] [FILE]",
		.summary =
			"Bundles the binaries, debug files, vDSO, kernel symbols and JIT maps that a\n"
			"recording needs, so that it can be read on another machine.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0)
		return status;
	if (argc - first + (reading.input != NULL) > 1) {
		terminal_say("archive takes one recording");
		return EXIT_USAGE;
	}
	if (first < argc)
		reading.input = argv[first];
	reading.tells_losses = false;
	return reading_end(&reading, archive(&reading, output, &error) ? NULL : &error);
}
