/* Files from the debuginfod servers that DEBUGINFOD_URLS names. */
#pragma once

#include "binary/binary.h"

enum debuginfod_file { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

/* Asks for a file of `binary`'s that has that build id. Returns the path of a local copy, which the
 * caller frees, or NULL. */
char *debuginfod_fetch(const struct binary *binary, enum debuginfod_file wanted,
		       const struct build_id *id);

/* Newer libraries let a download be given up only once the server has answered, so they get a limit
 * of their own through the environment. Call it before starting any thread. */
void debuginfod_limit_waiting(void);
