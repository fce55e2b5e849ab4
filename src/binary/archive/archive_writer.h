/* Writes a .tar.bz2. After a failure the calls do nothing, and closing gives the error. */
#pragma once

#include "base/error.h"

struct archive_writer;

/* Fails if this build, or this machine, has no libarchive. */
bool archive_writer_is_available(struct error *error);

/* Call it only if the writer is available. The file gets its name only when it is whole. */
struct archive_writer *archive_writer_open(const char *path, struct error *error);

/* A name that has been added already is skipped. */
void archive_writer_add_file(struct archive_writer *writer, const char *name, int fd);
void archive_writer_add_symlink(struct archive_writer *writer, const char *name,
				const char *target);
/* Gives a file that has been added another name. */
void archive_writer_add_alias(struct archive_writer *writer, const char *name, const char *earlier);

/* Frees the writer. Unless `keep` is set, it leaves no file. */
bool archive_writer_close(struct archive_writer *writer, bool keep, struct error *error);
