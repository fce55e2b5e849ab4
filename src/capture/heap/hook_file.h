/* The heap hook is built into plumb, and the loader needs it as a file. */
#pragma once

#include "base/error.h"

/* Returns its path, which the caller frees. */
char *hook_file_provide(struct error *error);
