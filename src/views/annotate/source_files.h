/* The lines of source files, each file read once. Set the first three, and leave the rest as
 * zeroes. */
#pragma once

#include "base/buffer.h"
#include "base/interner.h"

struct source_files {
	const char *symfs; /* looked under first, or NULL */
	const char *prefix; /* takes the place of the first folders of a path; or NULL */
	uint64_t stripped_folders;
	struct interner paths;
	ARRAY(struct source_file) files;
};

/* Appends a line, printable and without its indentation. Fails if it cannot be read. It is marked
 * if the file is newer than `built_at`, since it may then be another line. */
bool source_files_add_line(struct source_files *files, const char *path, uint32_t line,
			   uint64_t built_at, struct buffer *out);

/* The same with its indentation, for a language that has no build. */
bool source_files_add_whole_line(struct source_files *files, const char *path, uint32_t line,
				 uint64_t recorded_at, struct buffer *out);

void source_files_free(struct source_files *files);
