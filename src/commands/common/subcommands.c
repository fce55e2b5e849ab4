#include "commands/common/subcommands.h"

#include "cli/terminal.h"

static int parse_flags(const struct subcommand *all, struct command_line line, int argc,
		       char **argv, int *status)
{
	ARRAY(struct command) listed = { 0 };

	for (; all->name; all++)
		if (all->run)
			array_push(&listed, (struct command){ all->name, .purpose = all->purpose });
	array_push(&listed, (struct command){ 0 });
	line.commands = listed.items;

	int first = options_parse(&line, argc, argv, status);

	array_free(&listed);
	return first;
}

int subcommand_run(const struct subcommand *all, const struct command_line *line, int argc,
		   char **argv, struct reading *reading)
{
	const char *command = line->global->command->name;
	struct error error;
	int status, first = parse_flags(all, *line, argc, argv, &status);
	const char *name = first >= 0 && first < argc ? argv[first] : "";

	while (all->name && (strlen(name) < 3 || !text_starts_with(all->name, name)))
		all++;
	if (all->run)
		return all->run(argc - first, argv + first, line->global, reading);
	if (all->name)
		error_set(&error, "%s %s is perf's, and plumb does not have it\n  %s", command,
			  all->name, all->instead);
	else
		error_set(&error, "%s %s%s\n  See: plumb %s --help", command,
			  *name ? "has no subcommand " : "needs a subcommand", name, command);
	if (first >= 0)
		terminal_say(error.message);
	reading_end(reading, NULL);
	return first >= 0 ? EXIT_USAGE : status;
}

int subcommand_script(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	struct text_list words = { 0 };

	array_push(&words, "script");
	if (reading->input) {
		array_push(&words, "-i");
		array_push(&words, reading->input);
	}
	if (reading->force)
		array_push(&words, "-f");
	for (int i = 1; i <= argc; i++)
		array_push(&words, argv[i]);

	int status = command_script((int)words.count - 1, (char **)words.items, global);

	array_free(&words);
	reading_end(reading, NULL);
	return status;
}
