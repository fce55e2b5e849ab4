/* A command's result, as one file. */
#pragma once

#include "base/draft.h"
#include "base/relay.h"
#include "commands/common/reading.h"

/* Refuses a path that is the recording itself. Call it before the work. */
bool output_file_check(const char *path, const struct reading *reading, struct error *error);

/* Another thread compresses and writes what is passed to `relay`. */
struct output_file {
	struct relay relay;

	const char *path;
	struct draft draft;
	struct gzFile_s *stream;
	int write_error;
};

/* `path` is "-" for standard output. It must not move while it is open. */
bool output_file_open(struct output_file *file, const char *path, bool gzips, struct error *error);
bool output_file_close(struct output_file *file, struct error *error);

/* Both, for contents that are at hand. */
bool output_file_write(const char *path, const struct buffer *contents, struct error *error);
