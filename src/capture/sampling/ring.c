#include "capture/sampling/ring.h"

#include "base/prefetch.h"
#include "perfdata/record.h"

#include <sys/mman.h>
#include <unistd.h>

enum { STEPS_OF_RELEASE = 256, PREFETCHED_BYTES = 5 * CACHE_LINE };

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page = (size_t)getpagesize();
	void *mapped = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return false;
	*ring = (struct ring){ .control = mapped, .data = (uint8_t *)mapped + page, .size = size };
	return true;
}

static unsigned long look_at_head(struct ring *ring)
{
	unsigned long head =
		__atomic_load_n(ring_position(&ring->control->data_head), __ATOMIC_ACQUIRE);

	ring->fullest = size_max(ring->fullest, head - ring->released);
	return head;
}

void ring_refresh(struct ring *ring)
{
	ring->head = look_at_head(ring);
}

static size_t oldest_offset(const struct ring *ring)
{
	return ring->tail & (ring->size - 1);
}

const uint8_t *ring_peek(struct ring *ring)
{
	if (ring->tail == ring->head)
		return NULL;

	/* Records are aligned, so a header never wraps. */
	const uint8_t *record = ring->data + oldest_offset(ring);
	size_t size = record_stated_size(record, false),
	       until_end = ring->size - oldest_offset(ring);

	/* Another CPU has written them, so the next record is fetched while this one is dealt with.
	 */
	for (size_t ahead = size; ahead < size + PREFETCHED_BYTES; ahead += CACHE_LINE)
		prefetch(ring->data + ((ring->tail + ahead) & (ring->size - 1)));
	if (size <= until_end)
		return record;
	ring->unwrapped.count = 0;
	buffer_add(&ring->unwrapped, record, until_end);
	buffer_add(&ring->unwrapped, ring->data, size - until_end);
	return ring->unwrapped.items;
}

void ring_pop(struct ring *ring)
{
	ring->tail += record_stated_size(ring->data + oldest_offset(ring), false);
}

void ring_release(struct ring *ring)
{
	if (ring->tail - ring->released < ring->size / STEPS_OF_RELEASE)
		return;
	__atomic_store_n(ring_position(&ring->control->data_tail), ring->tail, __ATOMIC_RELEASE);
	look_at_head(ring); /* as the ring is fullest just before a release */
	ring->released = ring->tail;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	array_free(&ring->unwrapped);
	*ring = (struct ring){ 0 };
}
