#include "reading.h"

#include "base/file.h"
#include "testing.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static void count_notice(void *context, const char *message)
{
	struct reading *reading = context;

	assert_non_null(strstr(message, READING_NAME));
	reading->notice_count++;
}

/* The write fails if the reader gives up early, as it may. */
static void *feed(void *context)
{
	struct reading *reading = context;

	file_write_all(reading->feeder_fd, reading->bytes.items, reading->bytes.count);
	close(reading->feeder_fd);
	return NULL;
}

static int open_pipe(struct reading *reading)
{
	int ends[2];

	signal(SIGPIPE, SIG_IGN);
	assert_int_equal(pipe(ends), 0);
	reading->feeder_fd = ends[1];
	assert_int_equal(pthread_create(&reading->feeder, NULL, feed, reading), 0);
	return ends[0];
}

static int open_file(const struct reading *reading)
{
	int fd = memfd_create(READING_NAME, MFD_CLOEXEC);

	assert_true(fd >= 0 && file_write_all(fd, reading->bytes.items, reading->bytes.count));
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	return fd;
}

void reading_open(struct reading *reading, struct buffer bytes, enum delivery delivery)
{
	*reading = (struct reading){ .notices = { count_notice, reading },
				     .bytes = bytes,
				     .feeder_fd = -1 };

	int fd = delivery == AS_FILE ? open_file(reading) : open_pipe(reading);

	reading->reader = reader_open(
		fd, &(struct reader_settings){ .name = READING_NAME, .notices = &reading->notices },
		&reading->error);
	reading->failed = !reading->reader;
}

bool reading_next(struct reading *reading, struct record *record)
{
	enum read_result result = reading->failed
					  ? READ_FAILED
					  : reader_next(reading->reader, record, &reading->error);

	reading->failed = result == READ_FAILED;
	return result == READ_ONE;
}

void reading_close(struct reading *reading)
{
	reader_close(reading->reader);
	if (reading->feeder_fd >= 0)
		pthread_join(reading->feeder, NULL);
}
