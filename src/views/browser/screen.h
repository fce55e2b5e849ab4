/* The terminal: lines of styled text out, and keys in. Only this file knows ncurses. */
#pragma once

#include "base/error.h"

/* Keys are characters, or one of these. */
enum key {
	PRESS_NOTHING = -1,
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_ERASE,
	PRESS_RESIZE,
	PRESS_QUIT, /* the terminal has gone */
};

enum style {
	STYLE_PLAIN,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_FAINT,
	STYLE_BAR,
	STYLE_SELECTED
};

bool screen_can_open(struct error *error);
bool screen_open(struct error *error);
void screen_close(void);

/* How many lines lie between the two bars at the top and the one at the bottom. */
size_t screen_room(void);
size_t screen_width(void);

enum { TITLE_LINE = -2, HEADING_LINE = -1 };

void screen_begin(void);
/* `line` counts from the first of the room. The first `skipped` columns of `text` are left out. */
void screen_put(long line, enum style style, const char *text, size_t skipped);
void screen_show(void);

int screen_next_key(bool waits);

static inline enum style style_of_share(double percent)
{
	return percent >= 5 ? STYLE_HOT : percent >= 0.5 ? STYLE_WARM : STYLE_PLAIN;
}

/* A selected line among many, of which some fit. */
struct scroll {
	size_t selected, top;
	size_t skipped; /* columns */
};

/* Returns whether the key is one that moves. */
bool scroll_take_key(struct scroll *scroll, int key, size_t count);
/* Makes the selected line one that exists and can be seen. */
void scroll_settle(struct scroll *scroll, size_t count);
