#include "record/recorder/pace.h"

#include "base/clock.h"

/* Each drain starts with cold caches, so less often is cheaper. */
enum {
	LOOKING_INTERVAL_MS = 2, /* see waits.h */
	HURRIED_INTERVAL_MS = 4,
	FIRST_INTERVAL_MS = 8,
	HEAP_INTERVAL_MS = 8, /* as it waits for the hooks, and no ring can wake it */
	TRACING_INTERVAL_MS = 10, /* as the thread that would wake the recorder may have ended */
	WATCHED_INTERVAL_MS = 50,
	PROMPT_INTERVAL_MS = 200,
	/* A recorder that is killed loses at most this, and the sink's own interval. */
	USUAL_INTERVAL_MS = 500,
};

static uint64_t usual_interval(const struct recorder *recorder)
{
	enum sink_reader reader = recorder->sink.reader;
	enum store_haste haste = store_haste(recorder->output.store);

	if (haste == HASTE_GREAT || recorder->settings.no_buffering)
		return HURRIED_INTERVAL_MS;
	if (recorder->samplers.traces.all.count &&
	    !recorder->settings.sampling.trace.takes_snapshots)
		return TRACING_INTERVAL_MS;
	if (recorder->sink.is_watched || haste == HASTE_SOME)
		return WATCHED_INTERVAL_MS;
	/* A pipe's reader is waiting, and tasks that we did not start may end without a signal. */
	if (reader == READS_STANDARD_OUTPUT || recorder->target.kind == TARGET_TASKS ||
	    store_patience_ns(recorder->output.store) != UINT64_MAX ||
	    store_defers_mappings(recorder->output.store))
		return PROMPT_INTERVAL_MS;
	return USUAL_INTERVAL_MS;
}

static uint64_t at_most(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

int pace_wait_ms(const struct recorder *recorder)
{
	if (recorder->has_waits && waits_need_looking_at(store_waits(recorder->output.store)))
		return LOOKING_INTERVAL_MS;

	uint64_t patience = store_patience_ns(recorder->output.store) / NS_PER_MS;
	uint64_t longest = at_most(usual_interval(recorder),
				   patience > HURRIED_INTERVAL_MS ? patience : HURRIED_INTERVAL_MS);
	/* The first stacks have the most to teach BPF. */
	uint64_t age = clock_ns(CLOCK_MONOTONIC) / NS_PER_MS - recorder->started_at_ms;

	if (recorder->output.heap_feed)
		longest = at_most(longest, HEAP_INTERVAL_MS);
	if (recorder->wake_by) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		longest = at_most(longest, recorder->wake_by > now
						   ? (recorder->wake_by - now) / NS_PER_MS + 1
						   : 0);
	}
	return (int)at_most(at_most(longest, FIRST_INTERVAL_MS + age),
			    control_time_left(&recorder->target.control) / NS_PER_MS);
}
