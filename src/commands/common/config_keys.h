/* Which keys of perf's configuration stand for which options. */
#pragma once

#include "cli/options.h"

/* Sets what the configuration says for `global->command`, unless a flag has. Other keys are for
 * parts of perf that plumb does not have, and are passed over. */
void config_keys_apply(struct global_options *global);
