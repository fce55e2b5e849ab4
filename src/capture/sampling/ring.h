/* The buffer through which the kernel hands over one CPU's records. All zeroes is an unmapped one.
 */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>
#include <stdbool.h>

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	unsigned long head, tail, released;
	size_t fullest; /* that it has been since its user last cleared this */
	struct buffer unwrapped;
};

/* A 32-bit kernel's positions wrap at 4 GiB, and a 64-bit one ignores the tail's high bits. So one
 * word of each will do, which any CPU loads and stores atomically. */
static inline unsigned long *ring_position(__u64 *position)
{
	size_t words = sizeof *position / sizeof(unsigned long);

	return (unsigned long *)position + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? words - 1 : 0);
}

/* `size` is a power of two, and at least a page. On failure, errno says why. */
bool ring_map(struct ring *ring, int fd, size_t size);

/* Takes note of all that the kernel has written by now. */
void ring_refresh(struct ring *ring);

/* The oldest record as of the last refresh, in one piece, or NULL. It lasts until it has been
 * popped and released. */
const uint8_t *ring_peek(struct ring *ring);

void ring_pop(struct ring *ring);

/* Gives the space of popped records back to the kernel, once that is worth a write to the word that
 * the kernel reads for every record. */
void ring_release(struct ring *ring);

void ring_unmap(struct ring *ring);
