#include "commands/common/browsing.h"

#include "base/clock.h"
#include "cli/terminal.h"

#include <math.h>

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

static void tell_what_is_wrong(struct reading *reading, struct browser *browser)
{
	const struct notices *usual = reading->session->notices;

	reading->session->notices = usual ? browser_notices(browser) : NULL;
	reading_tell_what_is_wrong(reading);
	reading->session->notices = usual;
}

/* Below 100, as the reader is always some way ahead. */
static double percent_read(const struct reading *reading)
{
	return fmin(99, percent_of(reading->progress.done, reading->progress.total));
}

/* Showing takes longer as the tally grows, so it is done ever less often. Gives READ_ONE if the
 * user has quit. */
static enum read_result read_on(struct reading *reading, struct tally *tally,
				const struct profile_settings *settings, struct browser *browser,
				struct error *error)
{
	enum { KEYS_INTERVAL_MS = 50, FIRST_WAIT_MS = 1000 };
	uint64_t wait = FIRST_WAIT_MS * NS_PER_MS, refresh_at = clock_ns(CLOCK_MONOTONIC) + wait;
	enum read_result result = READ_ONE;

	browser_set_part_read(browser, percent_read(reading));
	while (result == READ_ONE && browser_take_keys(browser, TAKE_KEYS_TYPED)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		result = tally_samples_until(tally, reading->session, settings,
					     now + KEYS_INTERVAL_MS * NS_PER_MS, error);
		if (result == READ_FAILED || (result == READ_ONE && now < refresh_at))
			continue;
		browser_set_part_read(browser, result == READ_END ? 100 : percent_read(reading));
		browser_refresh(browser);
		refresh_at = clock_ns(CLOCK_MONOTONIC) + (wait *= 2);
	}
	return result;
}

bool browsing_run(struct reading *reading, struct tally *tally, enum read_result result,
		  struct browser_settings *settings, struct error *error)
{
	/* The progress of reading is still needed. */
	session_symbolize(reading->session, result == READ_END ? &reading->progress : NULL);
	terminal_hide_progress();
	settings->symfs = reading->settings.search.symfs;

	struct browser *browser = browser_open(reading->session, tally, settings, error);

	if (!browser)
		return false;
	if (result == READ_ONE)
		result = read_on(reading, tally, &settings->profile, browser, error);
	reading->tells_losses &= result == READ_END;
	if (result == READ_END)
		tell_what_is_wrong(reading, browser);
	while (result == READ_END && browser_take_keys(browser, WAIT_FOR_A_KEY))
		;
	browser_close(browser);
	return result != READ_FAILED;
}
