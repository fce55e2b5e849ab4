/* A reader over bytes in memory, which it is given as a file or through a pipe. */
#pragma once

#include "perfdata/read/reader.h"

#include <pthread.h>

#define READING_NAME "test.data"

enum delivery { AS_FILE, THROUGH_PIPE };

struct reading {
	struct reader *reader; /* NULL if it could not be opened */
	struct error error;
	bool failed;
	size_t notice_count;

	struct notices notices;
	struct buffer bytes;
	int feeder_fd;
	pthread_t feeder;
};

/* `bytes` must outlast the reading, which must not move. */
void reading_open(struct reading *reading, struct buffer bytes, enum delivery delivery);
/* False at the end, and on failure. */
bool reading_next(struct reading *reading, struct record *record);
void reading_close(struct reading *reading);
