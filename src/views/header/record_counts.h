/* report --stats: how many records of each type a recording has. */
#pragma once

#include "session/session.h"

#include <stdio.h>

/* It reads the session to its end. Filters apply to the counts of each event's samples. */
bool record_counts_print(FILE *out, struct session *session, bool shows_empty, struct error *error);

/* Only the first table, for a session that has been read. */
void record_counts_print_types(FILE *out, const struct session *session, bool shows_empty);
