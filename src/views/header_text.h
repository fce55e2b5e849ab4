/* What a recording says about itself, and what it holds, in perf's layouts. */
#pragma once

#include "machine/session.h"

#include <stdio.h>

/* --header */
void header_text_print(FILE *out, const struct session *session);

/* --stats. It reads the session to its end. */
bool stats_text_print(FILE *out, struct session *session, struct error *error);
