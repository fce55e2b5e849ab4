#include "base/file.h"
#include "base/text.h"
#include "binary/archive/archive_contents.h"
#include "binary/archive/archive_unpack.h"
#include "binary/files/archive_layout.h"
#include "binary/files/buildid_cache.h"
#include "cli/terminal.h"
#include "commands/common/output_file.h"
#include "commands/common/reading.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/utsname.h>

struct archive_settings {
	const char *output, *excluded;
	bool takes_recording, unpacks;
};

/* perf's names for an archive that has the recording too, and for the archive in that one. */
#define WHOLE_PREFIX "perf.all"
#define INNER_ARCHIVE "perf.symbols.tar.bz2"

#define AT(member) offsetof(struct archive_settings, member)

static const struct option_spec archive_options[] = {
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "the archive (default: the recording's name, with .tar.bz2 added)" },
	{ 0, "exclude-buildids", VALUE_REQUIRED, "FILE", option_set_text, AT(excluded),
	  "leave out the builds whose ids start the lines of that file" },
	{ 0, "all", VALUE_NONE, NULL, option_set_flag, AT(takes_recording),
	  "pack the recording too, as " WHOLE_PREFIX "-HOST-DATE.tar.bz2" },
	{ 0, "unpack", VALUE_NONE, NULL, option_set_flag, AT(unpacks),
	  "FILE is an archive: put its binaries in the cache, and any recording here" },
	{ 0 },
};

static void print_instructions(struct reading *reading, const char *output,
			       struct archive_totals totals, bool has_recording)
{
	const char *shown = text_printable(&reading->paths, output);

	reading->wants_pager = false;
	fprintf(reading_output(reading),
		"%s has the files for %zu %s%s.\n"
		"Take it along%s, and there run:\n\n"
		"  %s%s%s\n",
		shown, totals.added, totals.added == 1 ? "binary" : "binaries",
		totals.left_out ? ", and lacks those named above" : "",
		has_recording ? "" : " with the recording",
		has_recording ? "plumb archive --unpack " : "mkdir -p ~/.debug && tar xf ",
		text_base_name(shown), has_recording ? "" : " -C ~/.debug");
}

/* Beside the recording, even if that is a folder and its name ends with a slash. */
static const char *default_output(struct reading *reading)
{
	size_t length = strlen(reading->input);

	while (length > 1 && reading->input[length - 1] == '/')
		length--;
	return arena_format(&reading->paths, "%.*s.tar.bz2", (int)length, reading->input);
}

static bool exclude_builds(const struct catalog *catalog, const char *path, bool *is_needed,
			   struct error *error)
{
	struct buffer list = { 0 };
	bool is_sound = file_read(path, &list) ||
			fail(error, "cannot read %s: %s", path, file_open_failure());
	char *rest = is_sound ? text_after_bom((char *)list.items) : NULL;

	for (const char *line; is_sound && (line = text_next_item(&rest, "\r\n"));) {
		struct build_id id = build_id_parse(line);

		/* buildid-list starts with a path where there is no id. */
		is_sound = id.size || strchr("/[#", *line) ||
			   fail(error, "%s has a line that does not start with a build id", path);
		array_for_each (binary, &catalog->binaries)
			if (id.size && build_id_equals(&id, &(*binary)->build_id))
				is_needed[(*binary)->id] = false;
	}
	array_free(&list);
	return is_sound;
}

static const char *whole_archive_name(struct reading *reading)
{
	time_t now = time(NULL);
	struct utsname host;
	char date[32];

	uname(&host);
	strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){ 0 }));
	return arena_format(&reading->paths, WHOLE_PREFIX "-%s-%s.tar.bz2", host.nodename, date);
}

/* Replaces the archive at `path` with one that holds it and the recording. */
static bool wrap_with_recording(struct reading *reading, const char *path, struct error *error)
{
	int inner = file_open_regular(path), recording = file_open_regular(reading->input);
	struct archive_writer *writer = NULL;

	if (inner < 0 || recording < 0)
		error_set(error, "--all needs the recording and the archive each to be one file");
	else
		writer = archive_writer_open(path, error);
	if (writer) {
		archive_writer_add_file(writer, text_base_name(reading->input), recording);
		archive_writer_add_file(writer, INNER_ARCHIVE, inner);
	}
	file_close(inner);
	file_close(recording);
	return writer && archive_writer_close(writer, true, error);
}

static bool unpack(struct reading *reading, struct error *error)
{
	char *root = buildid_cache_root(reading->settings.search.buildid_dir);
	const char *path = reading->input;
	glob_t found = { 0 };

	if (!path && glob("perf*.tar.bz2", 0, NULL, &found) == 0 && found.gl_pathc == 1)
		path = found.gl_pathv[0];

	bool is_whole = path && text_starts_with(text_base_name(path), WHOLE_PREFIX);
	bool is_unpacked =
		(path || fail(error, "%zu files here are named perf*.tar.bz2\n  Name the archive.",
			      found.gl_pathc)) &&
		(root ||
		 fail(error,
		      "there is no cache, as $HOME is not set\n  Name one with --buildid-dir.")) &&
		(!is_whole || archive_unpack(path, ".", false, error)) &&
		archive_unpack(is_whole ? INNER_ARCHIVE : path, root, true, error);

	globfree(&found);
	free(root);
	return is_unpacked;
}

static bool archive(struct reading *reading, const struct archive_settings *settings,
		    struct error *error)
{
	const char *output = settings->output;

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
	if (settings->takes_recording && output &&
	    !text_starts_with(text_base_name(output), WHOLE_PREFIX))
		return fail(
			error,
			"--unpack knows an archive of --all by its name, which must start with " WHOLE_PREFIX);
	if (!output)
		output = settings->takes_recording ? whole_archive_name(reading)
						   : default_output(reading);
	if (!output_file_check(output, reading, error))
		return false;
	signal(SIGXFSZ, SIG_IGN);

	bool *is_needed = session_find_binaries(reading->session, true, error);
	bool is_chosen = is_needed &&
			 (!settings->excluded ||
			  exclude_builds(request.catalog, settings->excluded, is_needed, error));
	struct archive_writer *writer = is_chosen ? archive_writer_open(output, error) : NULL;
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
	if (settings->takes_recording && !wrap_with_recording(reading, output, error))
		return false;
	print_instructions(reading, output, totals, settings->takes_recording);
	return true;
}

int command_archive(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct archive_settings settings = { 0 };
	const struct option_group groups[] = { { archive_options, &settings },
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
	return reading_end(&reading, (settings.unpacks ? unpack(&reading, &error)
						       : archive(&reading, &settings, &error))
					     ? NULL
					     : &error);
}
