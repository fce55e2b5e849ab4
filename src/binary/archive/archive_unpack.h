/* Unpacks an archive with tar, which refuses members that lead out of the folder. */
#pragma once

#include "base/error.h"

/* The folder is made if it is missing. Unless `replaces`, a file that is there already is an error.
 */
bool archive_unpack(const char *archive, const char *folder, bool replaces, struct error *error);
