/* `mem report -D`: a line for each sample. */
#pragma once

#include "session/session.h"

#include <stdio.h>

struct access_list_layout {
	const char *separator; /* or NULL */
	bool shows_physical, shows_page_sizes;
};

/* Reads the session to its end. */
bool access_list_print(FILE *out, struct session *session, struct access_list_layout layout,
		       struct error *error);
