/* Files from the debuginfod servers that DEBUGINFOD_URLS names. */
#pragma once

#include "binary/binary.h"

enum debuginfod_file { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

/* Asks for a file of `binary`'s that has that build id. Returns the path of a local copy, which the
 * caller frees, or NULL. */
char *debuginfod_fetch(const struct binary *binary, enum debuginfod_file wanted,
		       const struct build_id *id);
