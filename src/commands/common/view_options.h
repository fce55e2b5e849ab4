/* The flags for a profile's rows and for annotations, which report, top and annotate share. */
#pragma once

#include "cli/options.h"
#include "views/browser/browser.h"

struct pattern {
	regex_t regex;
	bool is_set;
};

enum choice { NOT_CHOSEN, CHOSEN_ON, CHOSEN_OFF };

struct view_settings {
	struct browser_settings shown;
	struct measure_choice measures;
	struct pattern parent, ignored_callees;
	enum choice tidiness;
	bool has_raw_payloads;
};

extern const struct option_spec row_view_options[]; /* for a struct view_settings */
extern const struct option_spec annotation_options[]; /* for a struct annotation_layout */

option_setter option_set_fields; /* a struct sort_order */
option_setter option_set_pattern; /* a struct pattern */
option_setter option_set_choice; /* an enum choice */
option_setter option_set_relative; /* a bool */
option_setter option_set_colours; /* a bool */

/* Works out the keys and the columns, once the kind of profile is known. */
bool view_settings_settle(struct view_settings *view, const char *default_sort,
			  struct error *error);

void view_settings_free(struct view_settings *view);
