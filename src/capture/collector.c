#include "capture/collector.h"

#include "base/clock.h"
#include "capture/host.h"

#include <poll.h>

/* A channel with a record to give. */
struct source {
	struct channel *channel;
	struct record next;
};

struct collector {
	const struct samplers *samplers;
	struct channels *channels;
	const struct recording *events;
	const struct record_sink *sink;
	ARRAY(struct pollfd) polled; /* the caller's first */
	ARRAY(struct source) sources;
	uint64_t clock_offset;
	struct collector_losses losses;
	uint64_t *lost_by_event; /* as far as the sink has been told */
	uint64_t dropped_since_told; /* records of any kind, in rings of samples */
	struct map copy_by_thread, generation_by_tid; /* ids are reused */
	uint32_t generations;
};

struct collector *collector_new(const struct samplers *samplers, const struct record_sink *sink,
				int wake_fd)
{
	struct channels *channels = samplers->channels;
	const struct recording *events = samplers->list->recording;
	struct collector *collector = allocate_zeroed(1, sizeof *collector);

	collector->samplers = samplers;
	collector->channels = channels;
	collector->events = events;
	collector->sink = sink;
	collector->clock_offset = host_monotonic_offset();
	collector->lost_by_event = allocate_zeroed(events->events.count, sizeof(uint64_t));
	array_push(&collector->polled, (struct pollfd){ .fd = wake_fd, .events = POLLIN });
	array_for_each (channel, &channels->all)
		array_push(&collector->polled,
			   (struct pollfd){ .fd = channel->owner_fd, .events = POLLIN });
	return collector;
}

bool collector_wait(struct collector *collector, int timeout_ms)
{
	return poll(collector->polled.items, collector->polled.count, timeout_ms) > 0 &&
	       collector->polled.items[0].revents & POLLIN;
}

/* Deals with what only concerns the channel itself, and returns whether this was such a record. */
static bool absorb(struct collector *collector, struct channel *channel,
		   const struct record *record)
{
	struct cursor body = record->body;

	if (record->type == PERF_RECORD_LOST && channel->has_samples) {
		collector->dropped_since_told += record_lost_count(record);
		stack_assembly_drop(&channel->assembly);
		return true;
	}
	if (record->type != PERF_RECORD_SAMPLE || !channel->outlet_id ||
	    cursor_u64(&body) != channel->outlet_id)
		return false;
	if (stack_assembly_add(&channel->assembly, body))
		ring_release(&channel->ring);
	return true;
}

static bool find_next(struct collector *collector, struct source *source, uint64_t latest)
{
	struct ring *ring = &source->channel->ring;

	for (const uint8_t *bytes;; ring_pop(ring)) {
		if (!source->channel->assembly.pieces.count)
			ring_release(ring);
		if (!(bytes = ring_peek(ring)))
			return false;
		source->next = record_view(bytes, false);
		if (!absorb(collector, source->channel, &source->next) &&
		    record_identify(&source->next, collector->events))
			return source->next.time <= latest;
	}
}

static void note_new_thread(struct collector *collector, const struct record *record)
{
	struct task_record task;

	if (record_decode_task(record, &task))
		*map_slot(&collector->generation_by_tid, (uint32_t)task.tid, 0) =
			++collector->generations;
}

/* A thread with two copies of an event has each sample twice. The first copy to give one counts. */
static bool is_duplicate(struct collector *collector, const struct channel *channel,
			 const struct sample *sample, const struct record *record)
{
	uint64_t first_late = collector->samplers->first_late_id;

	if (!first_late)
		return false;

	uint64_t thread = (uint64_t)map_get(&collector->generation_by_tid, (uint32_t)sample->tid, 0)
				  << 32 |
			  (uint32_t)sample->tid;
	uint32_t stream = sample->event->index * (uint32_t)collector->channels->all.count +
			  (uint32_t)(channel - collector->channels->all.items);
	uint32_t *chosen = map_slot(&collector->copy_by_thread, thread, stream);
	uint64_t id = load_u64(record->body.at, false);
	/* No thread has more than one of those from the first pass. */
	uint32_t copy = id < first_late ? 0 : (uint32_t)(id - first_late + 1);

	if (*chosen == MAP_ABSENT)
		*chosen = copy;
	return *chosen != copy;
}

static void deliver(struct collector *collector, struct channel *channel,
		    const struct record *record)
{
	const struct record_sink *sink = collector->sink;
	struct sample sample;

	if (record->type == PERF_RECORD_LOST)
		collector->losses.other_records += record_lost_count(record);
	if (record->type == PERF_RECORD_FORK && collector->samplers->first_late_id)
		note_new_thread(collector, record);
	if (record->type != PERF_RECORD_SAMPLE) {
		sink->take_record(sink->context, record);
	} else if (sample_decode(record, &sample)) {
		if (samplers_copy_stacks_of(collector->samplers, sample.event))
			stack_assembly_hand_over(&channel->assembly, &sample,
						 sink->stack_pointer_of(sink->context, &sample));
		else
			stack_assembly_drop(&channel->assembly);
		if (!is_duplicate(collector, channel, &sample, record))
			sink->take_sample(sink->context, &sample, record);
	}
}

static void tell_loss(struct collector *collector, struct event *event, uint64_t count,
		      uint64_t time)
{
	struct record_origin origin = { .time = time, .id = event->ids.items[0] };
	struct buffer bytes = { 0 };

	record_encode_lost_samples(&bytes, event, count, &origin);

	struct record record = record_view(bytes.items, false);

	record.event = event;
	collector->sink->take_record(collector->sink->context, &record);
	collector->lost_by_event[event->index] += count;
	collector->losses.samples += count;
	array_free(&bytes);
}

/* A ring's own count takes in pieces of stacks, and leaves out losses since its last record. */
static void tell_losses(struct collector *collector, uint64_t time)
{
	array_for_each (event, &collector->events->events) {
		uint64_t told = collector->lost_by_event[(*event)->index], lost;

		if (!samplers_count_lost(collector->samplers, *event, &lost))
			lost = told + collector->dropped_since_told;
		collector->dropped_since_told = 0;
		if (lost > told)
			tell_loss(collector, *event, lost - told, time);
	}
}

static void drain_until(struct collector *collector, uint64_t latest)
{
	array_for_each (channel, &collector->channels->all) {
		struct source source = { .channel = channel };

		ring_refresh(&channel->ring);
		if (find_next(collector, &source, latest))
			array_push(&collector->sources, source);
	}
	while (collector->sources.count) {
		struct source *oldest = collector->sources.items;

		array_for_each (source, &collector->sources)
			if (source->next.time < oldest->next.time)
				oldest = source;
		deliver(collector, oldest->channel, &oldest->next);
		ring_pop(&oldest->channel->ring);
		if (!find_next(collector, oldest, latest))
			*oldest = collector->sources.items[--collector->sources.count];
	}
}

void collector_drain(struct collector *collector)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC) - collector->clock_offset;

	drain_until(collector, now);
	if (collector->dropped_since_told)
		tell_losses(collector, now);
}

struct collector_losses collector_finish(struct collector *collector)
{
	samplers_stop(collector->samplers);
	drain_until(collector, UINT64_MAX);
	tell_losses(collector, clock_ns(CLOCK_MONOTONIC) - collector->clock_offset);
	return collector->losses;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	array_free(&collector->polled);
	array_free(&collector->sources);
	map_free(&collector->copy_by_thread);
	map_free(&collector->generation_by_tid);
	free(collector->lost_by_event);
	free(collector);
}
