#include "cli/help.h"

#include "base/text.h"
#include "cli/man_page.h"

#include <stdio.h>

enum { HELP_COLUMN = 32 };

static int first_line_length(const char *text)
{
	return (int)strcspn(text, "\n");
}

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c%s", spec->letter, spec->name ? ", " : "")
				 : printf("      ");

	if (spec->name)
		width += printf("--%s", spec->name);
	if (spec->use == VALUE_IF_ATTACHED)
		width += printf("[=%s]", spec->value_name);
	else if (spec->use != VALUE_NONE)
		width += printf(" %s", spec->value_name);
	for (const char *line = spec->help; *line; width = 0) {
		int length = first_line_length(line);

		printf("%*s%.*s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", length,
		       line);
		line += length + (line[length] != '\0');
	}
}

static void print_text(const struct command_line *line)
{
	const char *name, *help;

	printf("Usage: %s\n\n%s\n", line->usage, line->summary);
	if (line->commands) {
		putchar('\n');
		for (const struct command *command = line->commands; command->name; command++)
			printf("  %-14s %s\n", command->name, command->purpose);
		puts("\nEach command has its own --help.");
	}
	for_each_option (spec, line) {
		if (spec == group->specs)
			putchar('\n');
		print_option(spec);
	}
	if (!line->values.title)
		return;
	printf("\n%s:\n", line->values.title);
	for (size_t i = 0; line->values.describe(i, &name, &help); i++)
		printf("  %-*s%s\n", HELP_COLUMN - 2, name, help);
}

static void print_spellings(const struct option_spec *spec)
{
	const char *value = spec->use == VALUE_REQUIRED ? spec->value_name : "";
	int length = first_line_length(spec->help);

	if (spec->letter)
		printf("-%c\t%s\t%.*s\n", spec->letter, value, length, spec->help);
	if (spec->name)
		printf("--%s\t%s\t%.*s\n", spec->name, value, length, spec->help);
	if (spec->use == VALUE_NONE && spec->name && strstr(spec->help, "--no-"))
		printf("--no-%s\t\tthe opposite of --%s\n", spec->name, spec->name);
}

static void print_words(const struct command_line *line)
{
	for (const struct command *each = line->commands; each && each->name; each++)
		printf("%s\t\t%s\n", each->name, each->purpose);
	for_each_option (spec, line)
		print_spellings(spec);
	puts("--help\t\tlist the options");
}

void help_print_names(const struct command_line *line, bool of_commands)
{
	for (const struct command *each = line->commands; of_commands && each && each->name; each++)
		printf("%s ", each->name);
	for_each_option (spec, line)
		if (!of_commands && spec->name)
			printf("--%s ", spec->name);
	putchar('\n');
}

bool help_print(const struct command_line *line, const char *form, struct error *error)
{
	if (text_equals(form, "text"))
		print_text(line);
	else if (text_equals(form, "words"))
		print_words(line);
	else if (text_equals(form, "man"))
		man_page_print(line);
	else
		return fail(error, "--help: '%s' is not text, man or words", form);
	return true;
}
