#include "capture/sampling/collector.h"

#include "base/clock.h"
#include "capture/host/host.h"
#include "perfdata/augmented_args.h"

#include <limits.h>
#include <poll.h>

/* A channel with a record to give. */
struct source {
	struct channel *channel;
	struct record next;
	struct wakeup_piece wakeup; /* its thread is 0 unless that record is one */
	struct cursor piece; /* all of it */
};

/* Of one event, as BPF has counted them. */
struct ticks {
	uint64_t seen, dropped;
};

/* Where the period changes from tick to tick, a gap is only an estimate. */
enum { TICKS_FOR_A_STRAY_MISS = 100, FEWEST_TOLD_MISSES = 10 };

struct collector {
	const struct samplers *samplers;
	struct channels *channels;
	const struct recording *events;
	struct record_consumer consumer;
	ARRAY(struct pollfd) polled; /* the caller's two first */
	ARRAY(struct source) sources;
	uint64_t clock_offset;
	uint64_t seen_at; /* on the monotonic clock: when `latest_time` last changed */
	struct collector_losses losses;
	uint64_t *lost_by_event; /* as far as the consumer has been told */
	struct ticks *ticks_by_event;
	uint64_t dropped_since_told; /* records of any kind, in rings of samples */
	struct map copy_by_thread, generation_by_tid; /* ids are reused */
	uint32_t generations;
	uint64_t latest_time; /* of the records handed over */
	struct buffer rewritten;
	bool may_have_untold_losses;
};

struct collector *collector_new(const struct samplers *samplers, struct record_consumer consumer,
				int wake_fd)
{
	struct channels *channels = samplers->channels;
	const struct recording *events = samplers->list->recording;
	struct collector *collector = allocate_zeroed(1, sizeof *collector);

	collector->samplers = samplers;
	collector->channels = channels;
	collector->events = events;
	collector->consumer = consumer;
	collector->clock_offset = host_clock_offset(samplers->sampling->clock);
	collector->lost_by_event = allocate_zeroed(events->events.count, sizeof(uint64_t));
	collector->ticks_by_event = allocate_zeroed(events->events.count, sizeof(struct ticks));
	array_push(&collector->polled, (struct pollfd){ .fd = wake_fd, .events = POLLIN });
	array_push(&collector->polled, (struct pollfd){ .fd = -1, .events = POLLIN });
	array_for_each (channel, &channels->all)
		array_push(&collector->polled,
			   (struct pollfd){ .fd = channel->owner_fd, .events = POLLIN });
	return collector;
}

void collector_wake_for_mappings(struct collector *collector, bool wakes)
{
	for (size_t i = 0; i < collector->channels->all.count; i++) {
		const struct channel *channel = &collector->channels->all.items[i];

		if (!channel->has_samples)
			collector->polled.items[2 + i].fd = wakes ? channel->owner_fd : -1;
	}
}

bool collector_wait(struct collector *collector, int other_fd, int timeout_ms)
{
	collector->polled.items[1].fd = other_fd;
	if (poll(collector->polled.items, collector->polled.count, timeout_ms) <= 0)
		return false;
	/* A trace's channel belongs to a thread, which may have ended. */
	for (size_t i = 2; i < collector->polled.count; i++)
		if (collector->polled.items[i].revents & POLLHUP)
			collector->polled.items[i].fd = -1;
	return collector->polled.items[0].revents & POLLIN;
}

/* They make a gap, like those that the kernel loses. Older counts may still be in the ring. */
static void notice_dropped_hits(struct collector *collector, struct channel *channel,
				uint32_t count)
{
	if ((int32_t)(count - channel->dropped_hits) <= 0)
		return;
	collector->losses.dropped_hits += count - channel->dropped_hits;
	channel->dropped_hits = count;
	channel->has_lost = true;
}

/* Deals with what only concerns the channel itself, and returns whether this was such a record. */
static bool absorb(struct collector *collector, struct channel *channel,
		   const struct record *record)
{
	if (record->type == PERF_RECORD_LOST && channel->has_samples) {
		collector->dropped_since_told += record_lost_count(record);
		side_streams_drop_pieces(channel);
		channel->has_lost = true;
		return true;
	}
	if (record->type != PERF_RECORD_SAMPLE || !side_streams_take_piece(channel, record))
		return false;
	if (channel->assembly.report.dropped_hits)
		notice_dropped_hits(collector, channel, channel->assembly.report.dropped_hits);
	return true;
}

uint64_t collector_now(const struct collector *collector)
{
	const clockid_t clock = collector->samplers->sampling->clock;

	return clock == CLOCK_OF_PERF ? collector->latest_time
				      : clock_ns(clock) - collector->clock_offset;
}

/* Hands over what has been encoded in `rewritten`. */
static void tell(struct collector *collector, struct event *event)
{
	struct record record = record_view(collector->rewritten.items, false);

	record.event = event;
	collector->consumer.take_record(collector->consumer.context, &record);
}

static void tell_gap(struct collector *collector, struct channel *channel, uint64_t until)
{
	struct event *event = collector->events->events.items[0];
	struct record_origin origin = { .time = collector->latest_time,
					.id = event->ids.items[0],
					.cpu = (uint32_t)channel->cpu };

	collector->rewritten.count = 0;
	record_encode_gap(&collector->rewritten, event,
			  (struct time_span){ channel->latest_time, until }, &origin);
	tell(collector, event);
	collector->losses.had_full_ring = true;
	channel->has_lost = false;
	channel->latest_time = until;
}

/* The kernel tells of a loss with the next record that fits, which may not come for long. */
static bool may_have_lost(const struct collector *collector, struct channel *channel)
{
	if (channel->ring.fullest < channel->ring.size / 2)
		return false;
	channel->ring.fullest = 0;
	array_for_each (event, &collector->events->events) {
		uint64_t lost;

		if (samplers_count_lost(collector->samplers, *event, &lost) &&
		    lost > collector->lost_by_event[(*event)->index])
			return true;
	}
	return false;
}

/* `next` is the ring's next record, or NULL if it is empty. A ring that had no room for the longest
 * path may have lost records, though the kernel has not said so yet. */
static void look_for_sideband_gap(struct collector *collector, struct channel *channel,
				  const struct record *next)
{
	const struct record_consumer *consumer = &collector->consumer;
	struct ring *ring = &channel->ring;

	if (!next && ring->fullest + size_min(2 * PATH_MAX, ring->size / 4) > ring->size) {
		consumer->take_sideband_gap(consumer->context, collector_now(collector));
		channel->has_told_gap = true;
	} else if (next && next->type == PERF_RECORD_LOST && !channel->has_told_gap) {
		consumer->take_sideband_gap(consumer->context, next->time);
		channel->has_told_gap = true;
	} else if (next && next->type != PERF_RECORD_LOST) {
		channel->has_told_gap = false;
	}
	if (!next)
		ring->fullest = 0;
}

static bool read_wakeup(struct source *source)
{
	struct cursor body = source->next.body;
	uint64_t id = source->channel->stream_ids[STREAM_WAKEUPS][OUTPUT_USUAL];

	source->wakeup.tid = 0;
	if (!id || source->next.type != PERF_RECORD_SAMPLE || cursor_u64(&body) != id ||
	    body.left < sizeof(uint32_t) + sizeof source->wakeup)
		return false;
	cursor_u32(&body);
	source->piece = body;
	memcpy(&source->wakeup, body.at, sizeof source->wakeup);
	source->next.time = source->wakeup.time;
	return true;
}

/* It looks one record ahead, so a gap is told before any record of another CPU that falls in it. */
static bool find_next(struct collector *collector, struct source *source, uint64_t latest)
{
	struct channel *channel = source->channel;
	struct ring *ring = &channel->ring;

	for (const uint8_t *bytes;; ring_pop(ring)) {
		if (!channel->assembly.spans.count)
			ring_release(ring);
		if (ring->tail == ring->head)
			ring_refresh(ring);
		if (!(bytes = ring_peek(ring)))
			break;
		source->next = record_view(bytes, false);
		if (absorb(collector, channel, &source->next) ||
		    (!read_wakeup(source) && !record_identify(&source->next, collector->events)))
			continue;
		if (!channel->has_samples)
			look_for_sideband_gap(collector, channel, &source->next);
		if (channel->has_lost)
			tell_gap(collector, channel, source->next.time);
		return source->next.time <= latest;
	}
	if (channel->assembly.backlog)
		notice_dropped_hits(collector, channel, channel->assembly.backlog->dropped);
	if (!channel->has_samples) {
		look_for_sideband_gap(collector, channel, NULL);
	} else if (may_have_lost(collector, channel) || channel->has_lost) {
		tell_gap(collector, channel, collector_now(collector));
		collector->may_have_untold_losses = true;
	}
	return false;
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

/* Makes both views of a sample those of a longer record, which has its augmented arguments. */
static void add_augmented(struct collector *collector, struct channel *channel,
			  struct record *record, struct sample *sample)
{
	collector->rewritten.count = 0;
	if (augmented_assembly_is_for(&channel->augmented, sample) &&
	    augmented_args_encode_sample(&collector->rewritten, record, sample,
					 &channel->augmented.args)) {
		record->body = record_view(collector->rewritten.items, false).body;
		sample_decode(record, sample);
	}
	channel->augmented.args.count = 0;
}

/* A clock goes on counting in the modes that it does not sample. */
static void count_ticks(struct collector *collector, const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	const struct walk_report *report = sample->separate_copy.report;
	struct ticks *ticks = &collector->ticks_by_event[sample->event->index];
	bool is_clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;

	ticks->seen += sample_stride(sample);
	if (!report || (is_clock && (attr->exclude_kernel || attr->exclude_user)))
		return;

	uint32_t late = is_clock ? report->late_ticks : 0;

	ticks->dropped += report->missed_ticks - late;
	collector->losses.late_ticks += late;
}

static void deliver_sample(struct collector *collector, struct channel *channel,
			   struct record *record)
{
	const struct side_streams *streams = &collector->samplers->side_streams;
	const struct record_consumer *consumer = &collector->consumer;
	struct sample sample;

	if (!sample_decode(record, &sample))
		return;
	if (channel->augmented.args.count &&
	    side_stream_serves(streams, STREAM_ARGUMENTS, sample.event))
		add_augmented(collector, channel, record, &sample);
	if (side_stream_serves(streams, STREAM_STACKS, sample.event))
		stack_assembly_hand_over(&channel->assembly, &sample,
					 consumer->stack_pointer_of(consumer->context, &sample));
	else
		stack_assembly_drop(&channel->assembly);
	count_ticks(collector, &sample);
	if (!is_duplicate(collector, channel, &sample, record))
		consumer->take_sample(consumer->context, &sample, record);
}

static void deliver_waking(struct collector *collector, struct channel *channel,
			   struct cursor piece)
{
	const struct record_consumer *consumer = &collector->consumer;
	struct waking waking;

	if (!scheduler_decode_waking(piece, &waking))
		return;

	struct sample sample = { .event = *array_last(&collector->events->events),
				 .tid = waking.thread.tid,
				 .user_registers = sample_registers_of_all(
					 waking.thread.is_32_bit, waking.thread.registers,
					 COUNT_OF(waking.thread.registers)) };

	if (collector->samplers->sampling->with_wakers && waking.kind == WAKER_RECORDED)
		stack_assembly_hand_over(&channel->assembly, &sample,
					 consumer->stack_pointer_of(consumer->context, &sample));
	waking.cpu = channel->cpu;
	waking.stack = sample.separate_copy;
	consumer->take_waking(consumer->context, &waking);
}

static void deliver(struct collector *collector, struct source *source)
{
	struct channel *channel = source->channel;
	struct record *record = &source->next;

	collector->latest_time = channel->latest_time = record->time;
	if (record->type == PERF_RECORD_LOST)
		collector->losses.other_records += record_lost_count(record);
	if (record->type == PERF_RECORD_FORK && collector->samplers->first_late_id)
		note_new_thread(collector, record);
	if (source->wakeup.tid && source->wakeup.is_waking)
		deliver_waking(collector, channel, source->piece);
	else if (source->wakeup.tid)
		collector->consumer.take_wakeup(collector->consumer.context, source->wakeup.tid,
						record->time);
	else if (record->type == PERF_RECORD_SAMPLE)
		deliver_sample(collector, channel, record);
	else
		collector->consumer.take_record(collector->consumer.context, record);
}

static void tell_loss(struct collector *collector, struct event *event, uint64_t count,
		      uint64_t time)
{
	struct record_origin origin = { .time = time, .id = event->ids.items[0] };

	collector->rewritten.count = 0;
	record_encode_lost_samples(&collector->rewritten, event, count, &origin);
	tell(collector, event);
	collector->lost_by_event[event->index] += count;
	collector->losses.samples += count;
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

/* What a kernel has counted as lost while no ring was full is a gap to BPF too. */
static void tell_dropped_ticks(struct collector *collector, struct event *event, uint64_t time)
{
	const struct ticks *ticks = &collector->ticks_by_event[event->index];
	uint64_t told =
		collector->losses.had_full_ring ? 0 : collector->lost_by_event[event->index];

	if (ticks->dropped >= told + FEWEST_TOLD_MISSES + ticks->seen / TICKS_FOR_A_STRAY_MISS)
		tell_loss(collector, event, ticks->dropped - told, time);
}

/* The kernel tells of a loss with the next record on that CPU, and there may have been none. Where
 * it does not count, each ring that was left full stands for one. */
static void tell_last_sideband_losses(struct collector *collector, uint64_t time)
{
	struct event *event = collector->events->events.items[0];
	const struct record_origin origin = { .time = time, .id = event->ids.items[0] };
	uint64_t counted = samplers_count_lost_sideband(collector->samplers), untold = 0;

	array_for_each (channel, &collector->channels->all)
		untold += channel->has_told_gap;
	if (untold && counted > collector->losses.other_records)
		untold = counted - collector->losses.other_records;
	if (!untold)
		return;
	collector->rewritten.count = 0;
	record_encode_lost(&collector->rewritten, event, untold, &origin);
	tell(collector, event);
	collector->losses.other_records += untold;
}

static void drain_until(struct collector *collector, uint64_t latest)
{
	array_for_each (channel, &collector->channels->all) {
		struct source source = { .channel = channel };

		if (find_next(collector, &source, latest))
			array_push(&collector->sources, source);
	}
	while (collector->sources.count) {
		struct source *oldest = collector->sources.items;

		array_for_each (source, &collector->sources)
			if (source->next.time < oldest->next.time)
				oldest = source;
		deliver(collector, oldest);
		ring_pop(&oldest->channel->ring);
		if (!find_next(collector, oldest, latest))
			*oldest = collector->sources.items[--collector->sources.count];
	}
}

/* Without a clock to read, it takes all that there is. The limit only ends a flood. */
static uint64_t drain_by_records(struct collector *collector)
{
	const uint64_t before = collector->latest_time, now = clock_ns(CLOCK_MONOTONIC);

	drain_until(collector,
		    before ? before + (now - collector->seen_at) + NS_PER_SECOND : UINT64_MAX);
	if (collector->latest_time != before)
		collector->seen_at = now;
	return collector->latest_time;
}

void collector_drain(struct collector *collector)
{
	uint64_t time = collector_now(collector);

	if (collector->samplers->sampling->clock == CLOCK_OF_PERF)
		time = drain_by_records(collector);
	else
		drain_until(collector, time);
	if (collector->dropped_since_told || collector->may_have_untold_losses)
		tell_losses(collector, time);
	collector->may_have_untold_losses = false;
}

void collector_finish(struct collector *collector)
{
	samplers_stop(collector->samplers);
	drain_until(collector, UINT64_MAX);
	tell_losses(collector, collector_now(collector));
	tell_last_sideband_losses(collector, collector_now(collector));
	array_for_each (event, &collector->events->events)
		tell_dropped_ticks(collector, *event, collector_now(collector));
}

struct collector_losses collector_losses(const struct collector *collector)
{
	return collector->losses;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	array_free(&collector->polled);
	array_free(&collector->sources);
	array_free(&collector->rewritten);
	map_free(&collector->copy_by_thread);
	map_free(&collector->generation_by_tid);
	free(collector->lost_by_event);
	free(collector->ticks_by_event);
	free(collector);
}
