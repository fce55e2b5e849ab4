/* The browser's list of rows, each of which opens into its tree. */
#pragma once

#include "views/browser/screen.h"
#include "views/report/report_table.h"

/* Set `session`, `tally`, `layout` and `settings`, and leave the rest as zeroes. After changing any
 * of the settings or the three members that follow them, call row_list_rebuild. */
struct row_list {
	struct session *session;
	const struct tally *tally;
	struct report_layout layout;
	struct profile_settings settings;
	uint32_t event;
	char *only_binary, *only_matching; /* owned; either may be NULL */

	struct profile *profile;
	struct report_table table; /* its event is NULL if there are no samples */
	struct scroll scroll;
	ARRAY(struct list_line) lines;
	ARRAY(struct row_tree) trees;
	struct map tree_by_row;
	struct map openness; /* by what a row or a node is called, so that it outlasts a profile */
};

/* Makes the profile anew, and keeps the selection if its row is still there. */
void row_list_rebuild(struct row_list *list);
/* Enough after a change of the event or of the two filters. */
void row_list_refill(struct row_list *list);

void row_list_draw(struct row_list *list);

/* Returns whether it was a key that moves, opens or closes. */
bool row_list_take_key(struct row_list *list, int key);

/* Of the selected line. NULL if there is none. */
const struct row *row_list_selected_row(const struct row_list *list);
/* Fails if that line is not about code. */
bool row_list_selected_frame(const struct row_list *list, struct frame_ref *frame);

void row_list_free(struct row_list *list);
