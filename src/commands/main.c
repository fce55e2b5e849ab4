#include "base/text.h"
#include "commands/commands.h"
#include "commands/options.h"
#include "commands/terminal.h"

#include <locale.h>
#include <stddef.h>

static const struct {
	const char *name;
	int (*run)(int argc, char **argv, const struct global_options *global);
} commands[] = {
	{ "annotate", command_annotate },
	{ "archive", command_archive },
	{ "buildid-list", command_buildid_list },
	{ "diff", command_diff },
	{ "doctor", command_doctor },
	{ "evlist", command_evlist },
	{ "export", command_export },
	{ "flamegraph", command_flamegraph },
	{ "inject", command_inject },
	{ "list", command_list },
	{ "record", command_record },
	{ "report", command_report },
	{ "script", command_script },
	{ "stat", command_stat },
	{ "top", command_top },
	{ "trace", command_trace },
};

struct main_settings {
	struct global_options global;
	bool wants_version;
};

static const struct option_spec specs[] = {
	{ 0, "buildid-dir", VALUE_REQUIRED, "DIR", option_set_text,
	  offsetof(struct main_settings, global.buildid_dir),
	  "the build-id cache (default: $PERF_BUILDID_DIR, or ~/.debug)" },
	{ 0, "no-pager", VALUE_NONE, NULL, option_set_flag,
	  offsetof(struct main_settings, global.no_pager), "never send output through a pager" },
	{ 'v', "version", VALUE_NONE, NULL, option_set_flag,
	  offsetof(struct main_settings, wants_version), "print the version" },
	{ 0 },
};

static int run_command(int argc, char **argv, const struct global_options *global)
{
	struct error error;

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (text_equals(commands[i].name, argv[0]))
			return commands[i].run(argc, argv, global);
	error_set(&error, "the command '%s' is unknown or not supported\n  See: plumb --help",
		  argv[0]);
	terminal_say(error.message);
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	struct main_settings settings = { .global.whole_command_line = argv };
	const struct command_line command = {
		.usage = "plumb [OPTIONS] COMMAND [ARGUMENTS]",
		.summary =
			"A profiler with perf's commands and files, and stacks that are whole or say why not.\n\n"
			"  record         run a program and sample it\n"
			"  stat           count events, also for each thread\n"
			"  trace          show system calls as they are made\n"
			"  report         show where the time went\n"
			"  top            show that live\n"
			"  annotate       show it by instruction and source line\n"
			"  flamegraph     draw it, as a page or a picture\n"
			"  diff           compare two recordings\n"
			"  export         write folded stacks, pprof or Firefox's format\n"
			"  script         print each sample\n"
			"  doctor         say what is wrong with a recording, or what this machine allows\n"
			"  inject         rewrite a recording: pair system calls, unwind, add build ids\n"
			"  archive        bundle the files that a recording needs on another machine\n"
			"  list           show the events that this machine has\n"
			"  evlist         list the events in a recording\n"
			"  buildid-list   list the binaries in a recording\n\n"
			"Each command has its own --help.",
		.groups = &(struct option_group){ specs, &settings },
		.group_count = 1,
		.takes_operands = true,
	};
	int status;

	/* Names are taken to be UTF-8 whatever the locale, so that output does not depend on it. */
	setlocale(LC_CTYPE, "C.UTF-8");

	int first = options_parse(&command, argc, argv, &status);

	if (first < 0)
		return status;
	if (settings.wants_version || (first < argc && text_equals(argv[first], "version"))) {
		puts("plumb version " PLUMB_VERSION);
		return EXIT_SUCCESS;
	}
	if (first + 1 < argc && text_equals(argv[first], "help"))
		return run_command(2, (char *[]){ argv[first + 1], (char[]){ "--help" }, NULL },
				   &settings.global);
	if (first == argc || text_equals(argv[first], "help")) {
		options_print_help(stdout, &command);
		return first == argc ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	return run_command(argc - first, argv + first, &settings.global);
}
