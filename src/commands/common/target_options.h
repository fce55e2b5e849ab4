/* The flags that choose a target, for every command that records or counts. */
#pragma once

#include "capture/target/target.h"
#include "cli/options.h"

/* Both are for a struct target. --delay stands apart, as it means something else to top. */
extern const struct option_spec target_options[], delay_options[], control_options[];

option_setter option_add_tasks, option_add_cpus; /* a struct id_list */
