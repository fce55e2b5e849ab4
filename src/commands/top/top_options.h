/* The flags of `top`. */
#pragma once

#include "commands/common/browsing.h"
#include "commands/common/view_options.h"
#include "record/recorder/settings.h"

struct top_settings {
	struct record_settings recorded;
	struct interface_choice interface;
	struct view_settings view;
	uint64_t interval_ns;
	bool zeroes;
};

extern const struct option_spec top_options[];
extern const struct option_spec top_filter_options[]; /* for a struct reading */

struct top_settings top_defaults(struct record_settings recorded);
bool top_settings_settle(struct top_settings *settings, bool has_stacks, struct error *error);
