/* The flags of `top`. */
#pragma once

#include "capture/sampling/sampling.h"
#include "commands/common/browsing.h"

struct top_settings {
	struct sampling sampling;
	struct interface_choice interface;
	struct browser_settings view;
	uint64_t interval_ns;
	bool zeroes;
};

extern const struct option_spec top_options[];
extern const struct option_spec top_filter_options[]; /* for a struct reading */

struct top_settings top_defaults(void);
bool top_settings_settle(struct top_settings *settings, struct error *error);
