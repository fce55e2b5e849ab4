#include "record/sinks/direct_feed.h"

#include "perfdata/tracing_data.h"

/* A reader of a file would find the tracepoints' formats in its header. */
bool live_sink_open(void *context, struct recording *recording, struct error *error)
{
	const struct buffer *formats = &recording->tracing.encoded;

	(void)context;
	(void)error;
	tracing_data_decode(recording, cursor_over(formats->items, formats->count, false));
	return true;
}

static bool keep_batch(void *context, struct buffer *records, struct error *error)
{
	(void)error;
	buffer_move(&((struct direct_feed *)context)->batch, records);
	return true;
}

struct sink direct_feed_sink(struct direct_feed *feed, struct recorder *recorder)
{
	*feed = (struct direct_feed){ .recorder = recorder };
	return (struct sink){ feed, READS_LIVE, .open = live_sink_open, .write = keep_batch,
			      .is_watched = true };
}

enum read_result direct_feed_refill(struct direct_feed *feed, struct cursor *records,
				    struct error *error)
{
	if (recorder_has_ended(feed->recorder))
		return READ_END;
	feed->batch.count = 0;
	if (!recorder_step(feed->recorder, error))
		return READ_FAILED;
	*records = cursor_over(feed->batch.items, feed->batch.count, false);
	return READ_ONE;
}

void direct_feed_free(struct direct_feed *feed)
{
	array_free(&feed->batch);
}
