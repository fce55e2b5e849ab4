/* Other processes that a command has do part of its work. */
#pragma once

#include "cli/options.h"

/* Runs `plumb record` to its end, which Ctrl-C may bring about. `status` becomes that of the
 * recorded command. */
bool helper_record(const struct global_options *global, const char *path,
		   const struct text_list *flags, char **command, int *status, struct error *error);

/* Shows a file in the user's browser, which outlives plumb. */
bool helper_open(const char *path, struct error *error);
