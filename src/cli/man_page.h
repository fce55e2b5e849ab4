/* A command's man page, in roff. */
#pragma once

#include "cli/options.h"

/* To standard output. */
void man_page_print(const struct command_line *line);
