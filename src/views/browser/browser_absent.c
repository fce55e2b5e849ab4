/* Takes the place of this folder in a build without ncurses. There is then no browser to act on. */
#include "views/browser/browser.h"

bool browser_can_run(struct error *error)
{
	return fail(error, "this plumb was built without the browser; libncurses-dev enables it");
}

struct browser *browser_open(struct session *session, const struct tally *tally,
			     const struct browser_settings *settings, struct error *error)
{
	(void)session;
	(void)tally;
	(void)settings;
	browser_can_run(error);
	return NULL;
}

bool browser_take_keys(struct browser *browser, enum key_wait wait)
{
	(void)browser;
	(void)wait;
	abort();
}

const struct thread *browser_refresh(struct browser *browser)
{
	(void)browser;
	abort();
}

void browser_set_part_read(struct browser *browser, double percent)
{
	(void)browser;
	(void)percent;
	abort();
}

bool browser_is_frozen(const struct browser *browser)
{
	(void)browser;
	abort();
}

bool browser_wants_zeroing(struct browser *browser)
{
	(void)browser;
	abort();
}

const struct notices *browser_notices(struct browser *browser)
{
	(void)browser;
	abort();
}

void browser_close(struct browser *browser)
{
	(void)browser;
	abort();
}
