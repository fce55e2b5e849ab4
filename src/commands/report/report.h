/* `report`, for a command that starts from settings and flags of its own. */
#pragma once

#include "commands/report/report_options.h"

struct report_preset {
	const char *usage, *summary;
	const struct option_spec *options; /* for the settings; they go before those of report */
	bool (*run)(struct report_settings *settings,
		    struct error *error); /* in place of report_show; or NULL */
};

void report_settings_init(struct report_settings *settings, const struct global_options *global);
int report_run(struct report_settings *settings, const struct report_preset *preset, int argc,
	       char **argv, const struct global_options *global);

/* Once the flags are read and the recording is open. */
bool report_show(struct report_settings *settings, struct error *error);
