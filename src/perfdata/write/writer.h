/* Writes a recording that perf can read, as a file or a pipe. After every flush, a file is one that
 * can be read as it stands. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "perfdata/read/file_header.h"

struct writer;

/* Starts a recording at `path`, or on standard output for "-". A file is made with mode 0600.
 * It is compressed if `recording` has a
 * compression level. `path` and `recording`, whose events must all have ids, outlast the writer.
 * It has the byte order of `like`, or the host's if that is NULL. */
struct writer *writer_open(const char *path, struct recording *recording,
			   const struct file_layout *like, struct error *error);

/* Gives a file its name before it is finished. The one that was there gets ".old" added. */
bool writer_publish(struct writer *writer, struct error *error);

bool writer_is_pipe(const struct writer *writer);

/* Where to append whole records, in time order. */
struct buffer *writer_records(struct writer *writer);

/* Writes a buffer of hardware trace after the records so far. It is never compressed. */
bool writer_add_trace(struct writer *writer, const struct auxtrace_buffer *trace,
		      struct error *error);

/* Writes the records appended since the last flush, as one round. */
bool writer_flush(struct writer *writer, struct error *error);

/* Flushes, ends a file with the features that the recording has by now, and publishes it. */
bool writer_finish(struct writer *writer, struct error *error);

uint64_t writer_bytes_written(const struct writer *writer);

/* A file that was neither published nor finished is removed. */
void writer_free(struct writer *writer);
