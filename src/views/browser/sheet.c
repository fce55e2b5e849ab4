#include "views/browser/sheet.h"

#include "base/text.h"

/* Of the words that fit, or of one that does not. */
static size_t fitting_length(const char *line, size_t width)
{
	const char *space = strlen(line) > width ? memrchr(line, ' ', width) : NULL;

	return space && space > line + strspn(line, " ") && text_width(line) > width
		       ? (size_t)(space - line)
		       : strlen(line);
}

void sheet_add_text(struct sheet *sheet, const char *text)
{
	for (char *rest = arena_copy_string(&sheet->texts, text), *whole;
	     (whole = strsep(&rest, "\n")) && (rest || *whole);) {
		const char *line = text_printable(&sheet->texts, whole);

		do {
			size_t length = sheet->is_menu ? strlen(line)
						       : fitting_length(line, screen_width() - 1);

			array_push(&sheet->lines,
				   arena_format(&sheet->texts, " %.*s", (int)length, line));
			line += length;
		} while (*line);
	}
}

void sheet_draw(struct sheet *sheet)
{
	struct scroll *scroll = &sheet->scroll;

	scroll_settle(scroll, sheet->lines.count);
	screen_put(HEADING_LINE, STYLE_BAR, sheet->heading, 0);
	for (size_t i = scroll->top; i < size_min(sheet->lines.count, scroll->top + screen_room());
	     i++)
		screen_put((long)(i - scroll->top),
			   sheet->is_menu && i == scroll->selected ? STYLE_SELECTED : STYLE_PLAIN,
			   sheet->lines.items[i], scroll->skipped);
}

bool sheet_take_key(struct sheet *sheet, int key)
{
	struct scroll *scroll = &sheet->scroll;

	/* With no selection to see, the text itself moves at once. */
	if (!sheet->is_menu)
		scroll->selected =
			scroll->top +
			(key == PRESS_UP || key == PRESS_PAGE_UP ? 0 : screen_room() - 1);
	return scroll_take_key(scroll, key, sheet->lines.count);
}

void sheet_close(struct sheet *sheet)
{
	array_free(&sheet->lines);
	arena_free(&sheet->texts);
	*sheet = (struct sheet){ 0 };
}
