/* A profile in the terminal, with perf's keys. There can be one at a time. */
#pragma once

#include "views/annotate/annotation_text.h"
#include "views/report/report_table.h"

struct browser_settings {
	struct profile_settings profile; /* as the tally was made with, which keeps threads */
	struct report_layout layout;
	struct annotation_layout annotation;
	const struct annotated_function *first_function; /* to show alone, or NULL */
	const char *symfs;
	bool is_live;
};

struct browser;

/* Fails unless the output is a terminal that it can draw on. */
bool browser_can_run(struct error *error);

/* The session and the tally must outlast it. */
struct browser *browser_open(struct session *session, const struct tally *tally,
			     const struct browser_settings *settings, struct error *error);

enum key_wait { TAKE_KEYS_TYPED, WAIT_FOR_A_KEY };

/* Draws, and acts on keys. Returns false once the user has quit. */
bool browser_take_keys(struct browser *browser, enum key_wait wait);

/* Shows the tally as it is now. Nothing then points to a thread that the tally lacks, but for the
 * one that this returns, if any. */
const struct thread *browser_refresh(struct browser *browser);

/* How much of the recording the rows are of, which the title tells unless it is 100. */
void browser_set_part_read(struct browser *browser, double percent);

/* What a user of a live one has asked for. */
bool browser_is_frozen(const struct browser *browser);
bool browser_wants_zeroing(struct browser *browser);

/* They show in its last line, and behind the key w. */
const struct notices *browser_notices(struct browser *browser);

void browser_close(struct browser *browser);
