#include "record/sinks/file_sink.h"

#include "base/clock.h"
#include "base/text.h"

enum { FLUSH_INTERVAL_MS = 200, FLUSH_AT_BYTES = 1024 * 1024 };

static bool open_file(void *context, struct recording *recording, struct error *error)
{
	struct file_sink *file = context;

	file->writer = writer_open(file->path, recording, NULL, error);
	return file->writer;
}

static bool publish(void *context, struct error *error)
{
	return writer_publish(((struct file_sink *)context)->writer, error);
}

/* They wait until they are many or old. */
static bool write_records(void *context, struct buffer *records, struct error *error)
{
	struct file_sink *file = context;
	struct buffer *waiting = writer_records(file->writer);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	buffer_move(waiting, records);
	if (now - file->flushed_at < FLUSH_INTERVAL_MS * NS_PER_MS &&
	    waiting->count < FLUSH_AT_BYTES)
		return true;
	file->flushed_at = now;
	return writer_flush(file->writer, error);
}

static bool finish(void *context, struct error *error)
{
	return writer_finish(((struct file_sink *)context)->writer, error);
}

struct sink file_sink(struct file_sink *file)
{
	return (struct sink){
		file,	       text_equals(file->path, "-") ? READS_STANDARD_OUTPUT : READS_LATER,
		open_file,     publish,
		write_records, .finish = finish
	};
}

uint64_t file_sink_close(struct file_sink *file)
{
	uint64_t written = file->writer ? writer_bytes_written(file->writer) : 0;

	writer_free(file->writer);
	file->writer = NULL;
	return written;
}
