#include "record/sinks/flight_ring.h"

#include <zstd.h>

enum { PARTS = 8, PACKED_AT = 256 * 1024, QUICK_LEVEL = 1 };

/* Each is any number of zstd frames. */
struct flight_part {
	struct buffer state, records;
	uint64_t time;
};

static void pack(struct buffer *packed, struct buffer *records)
{
	size_t room = ZSTD_compressBound(records->count);

	if (!records->count)
		return;

	size_t size = ZSTD_compress(array_reserve(packed, packed->count + room) + packed->count,
				    room, records->items, records->count, QUICK_LEVEL);

	allocated(ZSTD_isError(size) ? NULL : packed);
	packed->count += size;
	records->count = 0;
}

static void pack_latest(struct flight_ring *ring)
{
	if (ring->parts.count)
		pack(&array_last(&ring->parts)->records, &ring->unpacked);
}

void flight_ring_start_part(struct flight_ring *ring, struct buffer *state, uint64_t time)
{
	pack_latest(ring);
	array_push(&ring->parts, (struct flight_part){ .time = time });
	pack(&array_last(&ring->parts)->state, state);
}

void flight_ring_add(struct flight_ring *ring, struct buffer *records)
{
	buffer_move(&ring->unpacked, records);
	if (ring->unpacked.count >= PACKED_AT)
		pack_latest(ring);
}

static void free_part(struct flight_part *part)
{
	array_free(&part->state);
	array_free(&part->records);
}

bool flight_ring_trim(struct flight_ring *ring, size_t size)
{
	struct flight_part *parts = ring->parts.items;
	size_t kept = 0, first = ring->parts.count;

	while (first &&
	       (kept += parts[first - 1].state.count + parts[first - 1].records.count) <= size)
		first--;
	/* The part before the latest stays, as that may have only just begun. */
	first = size_min(first, ring->parts.count - size_min(ring->parts.count, 2));
	for (size_t i = 0; i < first; i++)
		free_part(&parts[i]);
	ring->parts.count -= first;
	memmove(parts, parts + first, ring->parts.count * sizeof *parts);
	return array_last(&ring->parts)->records.count >= size / PARTS;
}

uint64_t flight_ring_start_time(const struct flight_ring *ring)
{
	return ring->parts.items->time;
}

static bool write_frames(const struct buffer *packed, struct writer *writer, struct error *error)
{
	struct buffer *out = writer_records(writer);

	for (size_t at = 0, size; at < packed->count; at += size) {
		size = ZSTD_findFrameCompressedSize(packed->items + at, packed->count - at);

		size_t whole = (size_t)ZSTD_getFrameContentSize(packed->items + at, size);

		allocated(ZSTD_isError(ZSTD_decompress(array_extend(out, whole), whole,
						       packed->items + at, size))
				  ? NULL
				  : out);
		if (!writer_flush(writer, error))
			return false;
	}
	return true;
}

bool flight_ring_write(struct flight_ring *ring, struct writer *writer, struct error *error)
{
	bool written = write_frames(&ring->parts.items->state, writer, error);

	pack_latest(ring);
	array_for_each (part, &ring->parts)
		written = written && write_frames(&part->records, writer, error);
	return written;
}

void flight_ring_free(struct flight_ring *ring)
{
	array_for_each (part, &ring->parts)
		free_part(part);
	array_free(&ring->parts);
	array_free(&ring->unpacked);
}
