/* Reads a command line by its tables of options. */
#pragma once

#include "cli/options.h"

enum { EXIT_USAGE = 129 }; /* as perf's */

/* Options end at the first word that is not one. Returns that word's index, or -1 if the command
 * should exit with `status`, because of --help or a mistake that has been explained. */
int options_parse(const struct command_line *line, int argc, char **argv, int *status);
