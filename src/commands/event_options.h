/* The flags that choose events, for every command that records or counts. */
#pragma once

#include "capture/event_list.h"
#include "commands/options.h"

/* For a struct event_list. */
extern const struct option_spec event_options[];
