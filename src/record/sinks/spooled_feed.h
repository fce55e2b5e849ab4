/* Runs a recorder on a thread of its own, for a reader that may be slower than the records come. */
#pragma once

#include "record/sinks/direct_feed.h"
#include "record/sinks/spool.h"

#include <pthread.h>

struct spooled_feed {
	struct recorder *recorder;
	struct spool *spool;
	pthread_t thread;
	struct buffer batch;
	struct catalog *catalog; /* the reader's, as the recorder's belongs to the other thread */
};

/* For the recorder to be started with, and then this feed. */
struct sink spooled_feed_sink(struct spooled_feed *spooled, struct recorder *recorder);
bool spooled_feed_start(struct spooled_feed *spooled, struct error *error);

/* As a feed's `refill`. After the recorder has ended, a signal ends what is left too. */
enum read_result spooled_feed_refill(struct spooled_feed *spooled, struct cursor *records);

/* Stops the recorder's thread. Accepts all zeroes. */
void spooled_feed_end(struct spooled_feed *spooled);
