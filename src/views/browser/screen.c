#include "views/browser/screen.h"

#include "base/memory.h"

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>
#include <poll.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

enum { BAR_LINES = 3, SIDEWAYS_STEP = 16 };

static SCREEN *terminal;
static FILE *keyboard; /* standard input may be the recording */
static attr_t styles[STYLE_SELECTED + 1];

bool screen_can_open(struct error *error)
{
	int status;

	if (!isatty(STDOUT_FILENO))
		return fail(error, "--tui: the output is not a terminal");

	bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
	bool can_move = is_known && cursor_address;

	if (is_known)
		del_curterm(cur_term);
	return can_move || fail(error, "--tui: TERM names no terminal that can be drawn on");
}

static void choose_styles(void)
{
	static const short colours[] = {
		[STYLE_HOT] = COLOR_RED, [STYLE_WARM] = COLOR_GREEN, [STYLE_SOURCE] = COLOR_CYAN
	};
	const char *no_color = getenv("NO_COLOR");
	bool has_colours = !(no_color && *no_color) && has_colors() && start_color() == OK &&
			   use_default_colors() == OK;

	styles[STYLE_HOT] = has_colours ? A_NORMAL : A_BOLD;
	styles[STYLE_FAINT] = A_DIM;
	styles[STYLE_BAR] = A_REVERSE;
	styles[STYLE_SELECTED] = A_REVERSE | A_BOLD;
	for (short style = STYLE_HOT; has_colours && style <= STYLE_SOURCE; style++) {
		init_pair(style, colours[style], -1);
		styles[style] = (attr_t)COLOR_PAIR(style);
	}
}

bool screen_open(struct error *error)
{
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	terminal = keyboard ? newterm(NULL, stdout, keyboard) : NULL;
	if (!terminal)
		return fail(error, "cannot use the terminal's keyboard\n  For text, use --stdio.");
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(50);
	curs_set(0);
	choose_styles();
	return true;
}

void screen_close(void)
{
	endwin();
	delscreen(terminal);
	if (keyboard != stdin)
		fclose(keyboard);
}

size_t screen_room(void)
{
	return LINES > BAR_LINES ? (size_t)(LINES - BAR_LINES) : 1;
}

size_t screen_width(void)
{
	return COLS > 0 ? (size_t)COLS : 1;
}

void screen_begin(void)
{
	erase();
}

void screen_put(long line, enum style style, const char *text, size_t skipped)
{
	size_t column = 0, end = skipped + screen_width();
	int row = (int)(line - TITLE_LINE);

	if (row >= LINES)
		return;
	attrset((int)styles[style]);
	mvhline(row, 0, ' ' | (style >= STYLE_BAR ? styles[style] : 0), COLS);
	/* A wide character that an edge would split is left out. */
	for (wchar_t character; *text && column <= end;) {
		int size = mbtowc(&character, text, MB_CUR_MAX),
		    width = size > 0 ? wcwidth(character) : -1;

		text += size > 0 ? size : 1;
		if (width < 0)
			continue;
		if (width && column >= skipped && column + (size_t)width <= end)
			mvaddnwstr(row, (int)(column - skipped), &character, 1);
		else if (!width && column > skipped && column < end)
			addnwstr(&character, 1);
		column += (size_t)width;
	}
	attrset(A_NORMAL);
}

void screen_show(void)
{
	refresh();
}

static int function_key(wint_t code)
{
	static const struct {
		wint_t code;
		enum key key;
	} keys[] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_BACKSPACE, PRESS_ERASE },
		{ KEY_ENTER, PRESS_ENTER },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return code == KEY_F(1) ? '?' : PRESS_RESIZE; /* which only draws again */
}

int screen_next_key(bool waits)
{
	struct pollfd input = { .fd = fileno(keyboard) };
	wint_t code;

	timeout(waits ? -1 : 0);

	int kind = get_wch(&code);

	if (kind == ERR)
		return poll(&input, 1, 0) == 1 ? PRESS_QUIT : PRESS_NOTHING;
	if (kind == KEY_CODE_YES)
		return function_key(code);
	return code == '\b' || code == 0x7f ? PRESS_ERASE : code == '\r' ? PRESS_ENTER : (int)code;
}

bool scroll_take_key(struct scroll *scroll, int key, size_t count)
{
	size_t step = key == PRESS_UP || key == PRESS_DOWN ? 1 : screen_room();

	if (key == PRESS_UP || key == PRESS_PAGE_UP)
		scroll->selected -= size_min(scroll->selected, step);
	else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ')
		scroll->selected += step;
	else if (key == PRESS_HOME || key == PRESS_END)
		scroll->selected = key == PRESS_HOME ? 0 : count;
	else if (key == PRESS_RIGHT || (key == PRESS_LEFT && scroll->skipped))
		scroll->skipped = key == PRESS_RIGHT ? scroll->skipped + SIDEWAYS_STEP
						     : scroll->skipped - SIDEWAYS_STEP;
	else
		return false;
	scroll_settle(scroll, count);
	return true;
}

void scroll_settle(struct scroll *scroll, size_t count)
{
	size_t room = screen_room();

	scroll->selected = size_min(scroll->selected, count ? count - 1 : 0);
	scroll->top =
		size_min(size_min(scroll->top, scroll->selected), count > room ? count - room : 0);
	if (scroll->selected >= scroll->top + room)
		scroll->top = scroll->selected + 1 - room;
}
