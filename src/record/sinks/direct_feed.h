/* Gives a recorder's records to a reader on the same thread. They end when the target does. */
#pragma once

#include "perfdata/read/reader.h"
#include "record/recorder/recorder.h"

struct direct_feed {
	struct recorder *recorder;
	struct buffer batch;
};

/* For the recorder to be started with. */
struct sink direct_feed_sink(struct direct_feed *feed, struct recorder *recorder);

/* As a feed's `refill`: waits for more. */
enum read_result direct_feed_refill(struct direct_feed *feed, struct cursor *records,
				    struct error *error);

void direct_feed_free(struct direct_feed *feed);

/* The `open` of any sink that is read live. */
bool live_sink_open(void *context, struct recording *recording, struct error *error);
