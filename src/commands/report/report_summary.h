/* report --summary and --json. */
#pragma once

#include "commands/report/report_options.h"

/* Refuses the flags that shape a table, as a summary has a shape of its own. */
bool report_summary_check(const struct report_settings *settings, struct error *error);

/* The recording is open, and not yet started. */
bool report_summary(struct reading *reading, bool is_json, struct error *error);
