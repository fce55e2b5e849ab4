/* How long each system call in a recording took. */
#pragma once

#include "machine/rewriter.h"

/* Reads the recording in `fd`, which is no stream and has passed call_pairs_check, from its start.
 * The caller frees `merging->durations`. */
bool call_durations_read(int fd, const struct reader_settings *settings,
			 struct call_merging *merging, struct error *error);
