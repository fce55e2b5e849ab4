/* Reads a recording while it is made, so that a live view is the same code as one of a file. The
 * recorder runs on a thread of its own, and writes to a pipe. */
#pragma once

#include "commands/reading.h"
#include "commands/recorder.h"

#include <pthread.h>

/* Give `recorder` to recorder_init and to the flags, and leave the rest as zeroes. */
struct live {
	struct recorder recorder;

	bool is_running, has_failed;
	pthread_t thread;
	int pipe[2];
	char output[32];
	struct error error;
};

/* Starts recording, and does reading_begin, which waits for the first sample. The stream ends with
 * the target, at SIGINT, SIGTERM or SIGHUP, or at live_stop. Call it before starting any thread. */
bool live_begin(struct live *live, char **command, struct reading *reading, struct error *error);

/* For any thread. What has been sampled so far can still be read. */
void live_stop(struct live *live);

/* Stops and frees the recorder, and does reading_end. If the recorder failed, that is the error
 * told. Returns the command's exit status if all went well, with 128 added to a signal. */
int live_end(struct live *live, struct reading *reading, const struct error *error);
