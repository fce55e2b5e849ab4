/* The choice between text and the browser. */
#pragma once

#include "commands/common/reading.h"
#include "views/browser/browser.h"

struct interface_choice {
	bool stdio, tui;
	bool browses; /* from interface_settle */
};

extern const struct option_spec interface_options[];

/* The browser is the default where it can run. */
bool interface_settle(struct interface_choice *choice, struct error *error);

/* Returns when the user quits. `result` is that of reading the tally so far; after READ_ONE, it
 * reads on while it shows the rows. */
bool browsing_run(struct reading *reading, struct tally *tally, enum read_result result,
		  struct browser_settings *settings, struct error *error);
