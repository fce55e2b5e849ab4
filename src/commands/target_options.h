/* The flags that choose a target, for every command that records or counts. */
#pragma once

#include "capture/target.h"
#include "commands/options.h"

/* For a struct target. */
extern const struct option_spec target_options[];
