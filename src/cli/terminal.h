/* What commands show besides their output: messages and progress on stderr, and the pager. */
#pragma once

#include "base/error.h"
#include "base/progress.h"

#include <stdio.h>

/* Prints "plumb: MESSAGE", with anything that a terminal would act on escaped. */
void terminal_say(const char *message);

/* Notices that go to terminal_say. */
extern const struct notices terminal_notices;

/* From a second after this call, shows `progress` if stderr is a terminal. */
void terminal_show_progress(const struct progress *progress);
/* Does nothing if none is being shown. */
void terminal_hide_progress(void);
/* The same, if what goes to standard output may show on the terminal too. */
void terminal_make_way(void);

/* Of standard output, or else from $COLUMNS, or else 100. */
size_t terminal_width(void);

/* For long output that nobody watches as it comes: if it goes to a file, it gets a large buffer. */
void terminal_write_seldom(void);

/* Standard output, or a pager if that is a terminal and one is wanted. */
FILE *terminal_open_output(bool wants_pager);
/* Waits for the pager. Fails if the output could not be written. */
bool terminal_close_output(FILE *out, struct error *error);

/* For a command that has printed to standard output: says `error` unless it has succeeded, and
 * returns its exit status. */
int terminal_conclude(bool has_succeeded, struct error *error);
