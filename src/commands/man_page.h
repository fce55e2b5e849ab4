/* A command's man page, in roff. */
#pragma once

#include "commands/commands.h"
#include "commands/options.h"

/* To standard output. Without a command, it is plumb's own. */
void man_page_print(const struct command_line *line, const struct command *command);
