/* For a command that takes another's flags, and gives some of their letters and names a meaning of
 * its own. */
#pragma once

#include "base/arena.h"
#include "cli/options.h"

/* Takes those of the first group out of the others. */
void option_groups_shadow(struct option_group *groups, size_t count, struct arena *arena);
