/* Records as text, in perf's words. */
#pragma once

#include "session/session.h"

#include <stdio.h>

/* Appends PERF_RECORD_ and what follows it, up to the end of its last line. Not for samples. */
void record_text_add(struct buffer *out, const struct record *record);

/* Reads the session to its end, and prints each record with its bytes. */
bool record_text_dump(FILE *out, struct session *session, const char *file, struct error *error);
