#include "record/sinks/spooled_feed.h"

#include "capture/host/priority.h"
#include "capture/target/signals.h"

static bool add_to_spool(void *context, struct buffer *records, struct error *error)
{
	return spool_add(((struct spooled_feed *)context)->spool, records) ||
	       fail(error, "the reader has ended");
}

struct sink spooled_feed_sink(struct spooled_feed *spooled, struct recorder *recorder)
{
	*spooled = (struct spooled_feed){ .recorder = recorder };
	return (struct sink){ spooled, READS_LIVE, .is_watched = true, .open = live_sink_open,
			      .write = add_to_spool };
}

static void *record_into_spool(void *context)
{
	struct spooled_feed *spooled = context;
	struct error error;

	priority_raise(true);
	while (!recorder_has_ended(spooled->recorder) && recorder_step(spooled->recorder, &error))
		;
	spool_close(spooled->spool);
	return NULL;
}

bool spooled_feed_start(struct spooled_feed *spooled, struct error *error)
{
	spooled->spool = spool_new();

	int cause = pthread_create(&spooled->thread, NULL, record_into_spool, spooled);

	if (cause) {
		spool_free(spooled->spool);
		spooled->spool = NULL;
		return fail(error, "cannot start a thread: %s", strerror(cause));
	}
	spooled->catalog = catalog_new(
		&(struct catalog_settings){ .live = true, .same_kernel_release = true });
	return true;
}

enum read_result spooled_feed_refill(struct spooled_feed *spooled, struct cursor *records)
{
	struct recorder *recorder = spooled->recorder;

	if ((spool_is_closed(spooled->spool) && signals_take(recorder->signals)) ||
	    !spool_take(spooled->spool, &spooled->batch))
		return READ_END;
	*records = cursor_over(spooled->batch.items, spooled->batch.count, false);
	return READ_ONE;
}

void spooled_feed_end(struct spooled_feed *spooled)
{
	if (!spooled->spool)
		return;
	spool_close(spooled->spool);
	pthread_join(spooled->thread, NULL);
	spool_free(spooled->spool);
	array_free(&spooled->batch);
	catalog_free(spooled->catalog);
}
