#include "cli/man_page.h"

#include <ctype.h>
#include <stdio.h>

static const struct {
	const char *name, *meaning;
} environment[] = {
	{ "PERF_BUILDID_DIR", "where copies of recorded binaries are kept (default: ~/.debug)" },
	{ "XDG_CACHE_HOME",
	  "its folder plumb holds what was read from debug info, and is safe to delete\n"
	  "(default: ~/.cache)" },
	{ "DEBUGINFOD_URLS", "servers to ask for missing binaries and debug info" },
	{ "PERF_PAGER, PAGER", "the pager for text on a terminal" },
	{ "PERF_CONFIG", "the configuration file, in place of /etc/perfconfig and ~/.perfconfig" },
	{ "NO_COLOR", "turns the browser's colours off" },
};

/* As whole lines, in which nothing is taken for a request. */
static void print_lines(const char *text)
{
	for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
		while (starts_line && *text == ' ')
			text++;
		if (starts_line && *text == '.')
			fputs("\\&", stdout);
		if (*text == '\'' || *text == '`' || *text == '~')
			fputs(*text == '~' ? "\\(ti" : *text == '`' ? "\\(ga" : "\\(aq", stdout);
		else if (*text == '-' || *text == '\\')
			fputs(*text == '-' ? "\\-" : "\\e", stdout);
		else
			putchar(*text);
	}
	putchar('\n');
}

static void print_unfilled(const char *heading, const char *text)
{
	printf(".SH %s\n.nf\n", heading);
	print_lines(text);
	puts(".fi");
}

static void print_option(const struct option_spec *spec)
{
	fputs(".TP\n", stdout);
	if (spec->letter)
		printf("\\fB\\-%c\\fR%s", spec->letter, spec->name ? ", " : "");
	if (spec->name) {
		fputs("\\fB\\-\\-", stdout);
		for (const char *letter = spec->name; *letter; letter++)
			printf("%s%c", *letter == '-' ? "\\" : "", *letter);
		fputs("\\fR", stdout);
	}
	if (spec->use == VALUE_IF_ATTACHED)
		printf("[=\\fI%s\\fR]", spec->value_name);
	else if (spec->use != VALUE_NONE)
		printf(" \\fI%s\\fR", spec->value_name);
	putchar('\n');
	print_lines(spec->help);
}

static void print_values(const struct value_list *values)
{
	const char *name, *help;

	fputs(".SH ", stdout);
	for (const char *letter = values->title; *letter; letter++)
		putchar(toupper(*letter));
	putchar('\n');
	for (size_t i = 0; values->describe(i, &name, &help); i++) {
		printf(".TP\n.B %s\n", name);
		print_lines(help);
	}
}

static void print_commands_and_environment(const struct command *commands)
{
	puts(".SH COMMANDS");
	for (const struct command *command = commands; command->name; command++) {
		printf(".TP\n.BR plumb\\-%s (1)\n", command->name);
		print_lines(command->purpose);
	}
	puts(".SH ENVIRONMENT");
	for (size_t i = 0; i < COUNT_OF(environment); i++) {
		printf(".TP\n.B %s\n", environment[i].name);
		print_lines(environment[i].meaning);
	}
}

void man_page_print(const struct command_line *line)
{
	const struct command *command = line->global ? line->global->command : NULL;
	const char *dash = command ? "\\-" : "", *name = command ? command->name : "";

	printf(".TH plumb%s%s 1 \"\" \"plumb " PLUMB_VERSION "\"\n.nh\n.ad l\n", dash, name);
	printf(".SH NAME\nplumb%s%s \\- %s\n", dash, name,
	       command ? command->purpose : "a profiler with whole stacks");
	print_unfilled("SYNOPSIS", line->usage);
	puts(".SH DESCRIPTION");
	print_lines(line->summary);
	puts(".SH OPTIONS");
	for_each_option (spec, line)
		print_option(spec);
	if (line->values.title)
		print_values(&line->values);
	if (command)
		print_unfilled("EXAMPLES", command->examples);
	else
		print_commands_and_environment(line->commands);
	printf(".SH SEE ALSO\n%s.I %s%s\nin the manual, which is installed in share/doc/plumb.\n",
	       command ? ".BR plumb (1),\nand\n" : "", command ? "docs/" : "",
	       command ? command->manual_page : "README.md");
}
