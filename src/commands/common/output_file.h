/* A command's result, as one file. */
#pragma once

#include "commands/common/reading.h"

/* Refuses a path that is the recording itself. Call it before the work. */
bool output_file_check(const char *path, const struct reading *reading, struct error *error);

/* `path` is "-" for standard output. */
bool output_file_write(const char *path, const struct buffer *contents, bool gzips,
		       struct error *error);
