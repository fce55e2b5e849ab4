/* Lines of text over the browser, to read or to choose one of. All zeroes is a closed one. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "views/browser/screen.h"

struct sheet {
	const char *heading; /* NULL while it is closed */
	bool is_menu;
	ARRAY(const char *) lines;
	struct scroll scroll;
	struct arena texts;
};

/* Adds each of its lines, printable and folded to the screen. */
void sheet_add_text(struct sheet *sheet, const char *text);

void sheet_draw(struct sheet *sheet);

/* Returns whether the key scrolls it. */
bool sheet_take_key(struct sheet *sheet, int key);

void sheet_close(struct sheet *sheet);
