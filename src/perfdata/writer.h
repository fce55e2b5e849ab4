/* Writes a recording that perf can read, as a file or a pipe. After every flush, a file is one that
 * can be read as it stands. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "perfdata/file_header.h"

struct writer;

/* Starts a recording at `path`, or on standard output for "-". A file is made with mode 0600, and
 * the one that was there gets ".old" added to its name. It is compressed if `recording` has a
 * compression level. `path` and `recording`, whose events must all have ids, outlast the writer.
 * It has the byte order of `like`, or the host's if that is NULL. */
struct writer *writer_open(const char *path, struct recording *recording,
			   const struct file_layout *like, struct error *error);

bool writer_is_pipe(const struct writer *writer);

/* Where to append whole records, in time order. */
struct buffer *writer_records(struct writer *writer);

/* Writes the records appended since the last flush, as one round. */
bool writer_flush(struct writer *writer, struct error *error);

/* Flushes, and closes a file with the features that the recording has by now. */
bool writer_finish(struct writer *writer, struct error *error);

uint64_t writer_bytes_written(const struct writer *writer);

/* Removes the file, and puts back the one that it replaced. */
void writer_undo(struct writer *writer);

void writer_free(struct writer *writer);
