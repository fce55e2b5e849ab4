/* Files from the debuginfod servers that DEBUGINFOD_URLS names. */
#pragma once

#include "base/build_id.h"

enum debuginfod_file { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

/* The path of a local copy, which the caller frees, or NULL. Without DEBUGINFOD_URLS it does
 * nothing. */
char *debuginfod_fetch(enum debuginfod_file wanted, const struct build_id *id);
