/* A recording that is a folder, as --kcore makes one, where another is to be written. */
#pragma once

#include <stdbool.h>

bool recording_folder_is_at(const char *path);

/* Only the files that such a recording has, and through no link. Does nothing to anything else. */
void recording_folder_remove(const char *path);
