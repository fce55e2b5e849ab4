#include "commands/common/browsing.h"

#include "cli/terminal.h"

const struct option_spec interface_options[] = {
	{ 0, "stdio", VALUE_NONE, NULL, option_set_flag, offsetof(struct interface_choice, stdio),
	  "print text (default unless the output is a terminal)" },
	{ 0, "tui", VALUE_NONE, NULL, option_set_flag, offsetof(struct interface_choice, tui),
	  "open the browser, in which ? lists the keys" },
	{ 0 },
};

bool interface_settle(struct interface_choice *choice, struct error *error)
{
	if (choice->stdio && choice->tui)
		return fail(error, "--stdio and --tui are different interfaces; give only one");
	choice->browses = !choice->stdio && browser_can_run(error);
	return choice->browses || !choice->tui;
}

bool browsing_run(struct reading *reading, const struct tally *tally,
		  struct browser_settings *settings, struct error *error)
{
	session_symbolize(reading->session, &reading->progress);
	terminal_hide_progress();
	settings->symfs = reading->settings.search.symfs;

	struct browser *browser = browser_open(reading->session, tally, settings, error);
	const struct notices *usual = reading->session->notices;

	if (!browser)
		return false;
	reading->session->notices = usual ? browser_notices(browser) : NULL;
	reading_tell_what_is_wrong(reading);
	reading->session->notices = usual;
	while (browser_take_keys(browser, WAIT_FOR_A_KEY))
		;
	browser_close(browser);
	return true;
}
