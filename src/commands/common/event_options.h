/* The flags that choose events, for every command that records or counts. */
#pragma once

#include "capture/events/event_list.h"
#include "cli/options.h"

/* For a struct event_list. */
extern const struct option_spec event_options[];
