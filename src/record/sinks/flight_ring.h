/* The latest records, compressed, in a bounded amount of memory.
 *
 * It is made of parts, and forgets the oldest as a whole. Each starts with the machine's state, so
 * that any of them can be the first of a file. All zeroes is an empty one. */
#pragma once

#include "perfdata/write/writer.h"

struct flight_ring {
	ARRAY(struct flight_part) parts;
	struct buffer unpacked; /* the latest part's last records */
};

/* Both empty the buffer. `time` is when the part starts. */
void flight_ring_start_part(struct flight_ring *ring, struct buffer *state, uint64_t time);
void flight_ring_add(struct flight_ring *ring, struct buffer *records);

/* Forgets what is past that many bytes. Returns whether it is time for a new part. */
bool flight_ring_trim(struct flight_ring *ring, size_t size);

uint64_t flight_ring_start_time(const struct flight_ring *ring);

bool flight_ring_write(struct flight_ring *ring, struct writer *writer, struct error *error);

void flight_ring_free(struct flight_ring *ring);
