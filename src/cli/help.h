/* A command line's table of options, as help text, as a man page, and as words to complete. */
#pragma once

#include "cli/options.h"

/* To standard output. `form` is text, man or words. "words" has a line for each option and
 * command: its spelling, the name of its value if it needs one, and its help, between tabs. */
bool help_print(const struct command_line *line, const char *form, struct error *error);

/* On one line, for --list-opts and --list-cmds, which perf's completion asks for. */
void help_print_names(const struct command_line *line, bool of_commands);
