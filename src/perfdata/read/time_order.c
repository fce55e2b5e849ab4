#include "perfdata/read/time_order.h"

#include "base/prefetch.h"
#include "base/sort.h"

#define MEMORY_BOUND ((size_t)128 * 1024 * 1024)

enum { PREFETCH_AHEAD = 3 };

static void sort_waiting(struct time_order *order)
{
	struct queued_record *items = order->queue.items;

	/* Not before it is worth it, as reading ahead can keep the queue long. */
	if (order->handed_out && order->handed_out >= order->queue.count / 2) {
		order->queue.count -= order->handed_out;
		order->ready -= order->handed_out;
		memmove(items, items + order->handed_out, order->queue.count * sizeof *items);
		order->handed_out = 0;
	}
	if (items)
		sort_by_leading_u64(items + order->ready, order->queue.count - order->ready,
				    sizeof *items);
}

static bool is_full(const struct time_order *order)
{
	return order->memory > MEMORY_BOUND && !order->is_unbounded;
}

bool time_order_is_half_full(const struct time_order *order)
{
	return order->memory > MEMORY_BOUND / 2;
}

void time_order_add(struct time_order *order, const struct record *record, uint64_t time,
		    bool lasting)
{
	struct queued_record queued = {
		.time = time,
		.offset = record->offset,
		.bytes = record->body.at - RECORD_HEADER_SIZE,
		.event_index = record->event ? record->event->index : NO_EVENT,
	};

	if (!lasting) {
		queued.copied_size = (uint32_t)(RECORD_HEADER_SIZE + record->body.left);
		queued.bytes = copy_bytes(queued.bytes, queued.copied_size);
	}
	array_push(&order->queue, queued);
	if (time > order->newest)
		order->newest = time;
	order->memory += sizeof queued + queued.copied_size;
	if (!time && order->ready + 1 == order->queue.count) {
		order->ready++; /* nothing can come before it */
	} else if (is_full(order)) {
		sort_waiting(order);
		order->ready += (order->queue.count - order->ready + 1) / 2;
	}
}

void time_order_end_round(struct time_order *order)
{
	sort_waiting(order);
	while (order->ready < order->queue.count &&
	       order->queue.items[order->ready].time <= order->newest_of_previous_round)
		order->ready++;
	order->newest_of_previous_round = order->newest;
}

void time_order_release_all(struct time_order *order)
{
	sort_waiting(order);
	order->ready = order->queue.count;
}

/* A record has left the CPU's caches by its turn. Its start holds a chain of usual length. Its end,
 * which is mostly where the next one starts, has the size of its stack copy. */
static void prefetch_record(const uint8_t *record, const uint8_t *next)
{
	prefetch_bytes(record, 10 * CACHE_LINE);
	prefetch(next - 2 * sizeof(uint64_t));
}

const struct queued_record *time_order_next(struct time_order *order)
{
	if (order->spent_copy) {
		free(order->spent_copy);
		order->spent_copy = NULL;
	}
	if (order->handed_out == order->queue.count)
		order->handed_out = order->ready = order->queue.count = 0;
	if (order->handed_out == order->ready)
		return NULL;

	const struct queued_record *next = &order->queue.items[order->handed_out++];

	if (order->handed_out + PREFETCH_AHEAD < order->queue.count)
		prefetch_record(next[PREFETCH_AHEAD].bytes, next[PREFETCH_AHEAD + 1].bytes);
	order->memory -= sizeof *next + next->copied_size;
	if (next->copied_size)
		order->spent_copy = (void *)next->bytes;
	return next;
}

void time_order_free(struct time_order *order)
{
	order->ready = order->queue.count;
	while (time_order_next(order))
		;
	array_free(&order->queue);
}
