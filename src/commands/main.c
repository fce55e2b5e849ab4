#include "base/text.h"
#include "cli/help.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"
#include "commands/common/config_keys.h"

#include <locale.h>
#include <stddef.h>

struct main_settings {
	struct global_options global;
	unsigned version_wanted; /* how often */
};

#define AT(member) offsetof(struct main_settings, member)

static const struct option_spec specs[] = {
	{ 0, "buildid-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(global.buildid_dir),
	  "the build-id cache (default: $PERF_BUILDID_DIR, or ~/.debug)" },
	{ 0, "no-pager", VALUE_NONE, NULL, option_set_flag, AT(global.no_pager),
	  "never send output through a pager" },
	{ 'p', "paginate", VALUE_NONE, NULL, option_set_flag, AT(global.paginates),
	  "use a pager even if the configuration says not to" },
	{ 'v', "version", VALUE_NONE, NULL, option_count_uses, AT(version_wanted),
	  "print the version; twice, also what this build has" },
	NEEDLESS(0, "debug", VALUE_REQUIRED, "LIST", "doctor says what is wrong"),
	NEEDLESS(0, "debug-file", VALUE_REQUIRED, "FILE", "it keeps no log"),
	LACKING(0, "debugfs-dir", "plumb finds tracefs where it is mounted, or mounts its own."),
	LACKING(0, "exec-path", "plumb is one program, and has no folder of helpers."),
	LACKING(0, "html-path", "The manual is installed in share/doc/plumb."),
	{ 0 },
};

/* `config` reads the files itself, and must work when the others cannot. */
static int run_command(int argc, char **argv, struct global_options *global)
{
	struct error error;
	int status = EXIT_FAILURE;

	if ((global->command = command_named(argv[0], &error)) &&
	    (global->command->run == command_config ||
	     config_read(&global->config, CONFIG_ALL, &terminal_notices, &error))) {
		config_keys_apply(global);
		status = global->command->run(argc, argv, global);
	} else {
		terminal_say(error.message);
	}
	array_free(&global->defaults);
	config_free(&global->config);
	return status;
}

static int run_with_flag(const char *command, const char *flag, struct global_options *global)
{
	return run_command(flag ? 2 : 1, (char *[]){ (char *)command, (char *)flag, NULL }, global);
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
	if (settings.version_wanted)
		return run_with_flag("version",
				     settings.version_wanted > 1 ? "--build-options" : NULL,
				     &settings.global);
	if (first + 1 < argc && text_equals(argv[first], "help"))
		return run_with_flag(argv[first + 1], "--help", &settings.global);
	if (first == argc || text_equals(argv[first], "help")) {
		help_print(&command, "text", NULL);
		return first == argc ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	return run_command(argc - first, argv + first, &settings.global);
}
