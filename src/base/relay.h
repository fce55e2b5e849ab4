/* Hands batches of bytes to another thread, which takes them in order. */
#pragma once

#include "base/buffer.h"

#include <pthread.h>
#include <semaphore.h>

enum { RELAY_BATCHES = 8, RELAY_BATCH_SIZE = 128 << 10 };

/* Set the members above the gap, and leave the rest as zeroes. */
struct relay {
	void (*take)(void *context, const struct buffer *batch);
	void *context;
	bool is_direct; /* each item is taken at once, in the caller's thread */

	struct buffer filling; /* the caller adds to it */
	bool has_thread;
	pthread_t thread;
	sem_t full, empty;
	struct buffer batches[RELAY_BATCHES];
	size_t passed;
};

void relay_pass_batch(struct relay *relay);

/* Call it after each whole item. The thread starts with the first full batch. */
static inline void relay_pass(struct relay *relay)
{
	if (relay->is_direct || relay->filling.count >= RELAY_BATCH_SIZE)
		relay_pass_batch(relay);
}

/* Returns when all has been taken. */
void relay_finish(struct relay *relay);
