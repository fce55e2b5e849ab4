/* A sink that writes perf.data, to a file or to standard output. */
#pragma once

#include "perfdata/write/writer.h"
#include "record/recorder/sink.h"

/* Set the path, as writer_open takes it, and leave the rest as zeroes. */
struct file_sink {
	const char *path;
	struct writer *writer;
	uint64_t flushed_at;
};

struct sink file_sink(struct file_sink *file);

/* Returns how many bytes were written. A file that was never started is removed. */
uint64_t file_sink_close(struct file_sink *file);
