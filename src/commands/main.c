#include "base/text.h"
#include "cli/help.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"

#include <locale.h>
#include <stddef.h>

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

static int run_command(int argc, char **argv, struct global_options *global)
{
	const struct command *command = command_named(argv[0]);
	struct error error;

	global->command = command;
	if (command)
		return command->run(argc, argv, global);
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
			"A profiler with perf's commands and files, and stacks that are whole or say why not.",
		.commands = commands,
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
		help_print(&command, "text", NULL);
		return first == argc ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	return run_command(argc - first, argv + first, &settings.global);
}
