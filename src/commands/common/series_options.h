/* record's flags about its files. */
#pragma once

#include "cli/options.h"

/* For a struct series_settings. */
extern const struct option_spec series_options[];

/* Both set a uint64_t: bytes, and nanoseconds. */
bool option_set_size(void *member, const char *value, struct error *error);
bool option_set_duration(void *member, const char *value, struct error *error);
