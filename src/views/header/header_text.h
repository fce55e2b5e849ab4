/* What a recording says about itself, in perf's layout. */
#pragma once

#include "session/session.h"

#include <stdio.h>

/* --header */
void header_text_print(FILE *out, const struct session *session, bool in_full);
