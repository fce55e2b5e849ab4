/* The browser's view of one annotated function. */
#pragma once

#include "views/annotate/annotation_text.h"
#include "views/browser/screen.h"

/* Set `annotation`, `layout` and `sources`, and leave the rest as zeroes. */
struct code_view {
	struct annotation annotation;
	struct annotation_layout *layout;
	struct source_files *sources;

	struct annotation_lines lines;
	struct scroll scroll;
};

/* Lays it out, and selects the hottest instruction. */
void code_view_start(struct code_view *view);

void code_view_draw(struct code_view *view);

/* Returns whether the key meant something here. */
bool code_view_take_key(struct code_view *view, int key);

/* Selects the next line, in either direction, that has the text. Fails if none has. */
bool code_view_search(struct code_view *view, const char *text, bool backwards);

const struct listed_instruction *code_view_selected(const struct code_view *view);

void code_view_free(struct code_view *view);
