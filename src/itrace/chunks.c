#include "itrace/chunks.h"

#include "itrace/libipt.h"

enum {
	MOST_PADDING = 7,
	LONGEST_HEADER = 256,
	BTS_CHUNK_SIZE = 4096 * BTS_ENTRY_SIZE,
};

/* A decoder can start at each of these: a packet stream boundary. */
static const char psb[] = "\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82";

enum { PSB_SIZE = sizeof psb - 1 };

/* A packet before it may end in the same bytes, so it is the last 16 of such a run. NULL for none.
 */
static const uint8_t *find_psb(const uint8_t *at, const uint8_t *end)
{
	at = memmem(at, (size_t)(end - at), psb, PSB_SIZE);
	while (at && end - at >= PSB_SIZE + 2 && memcmp(at + PSB_SIZE, psb, 2) == 0)
		at += 2;
	return at;
}

/* Two snapshots may hold the same part of a ring. Returns whether one leads into the other. */
static bool drop_overlap(const struct trace *trace, struct auxtrace_buffer *earlier,
			 struct auxtrace_buffer *later)
{
	const uint8_t *end = earlier->bytes + earlier->size, *tail = NULL;

	if (trace->info->type == AUXTRACE_INTEL_BTS) {
		size_t size =
			size_min(earlier->size, later->size) / BTS_ENTRY_SIZE * BTS_ENTRY_SIZE;

		/* Only the start of the later one can repeat the end of the earlier. */
		tail = size ? memmem(end - size, size, later->bytes, size_min(size, BTS_CHUNK_SIZE))
			    : NULL;
		if (!tail || memcmp(tail, later->bytes, (size_t)(end - tail)) != 0)
			return false;
		earlier->size = (size_t)(tail - earlier->bytes);
		return true;
	}
	for (const uint8_t *at = earlier->bytes; (at = find_psb(at, end)); at += PSB_SIZE)
		tail = at;

	const uint8_t *again = tail && end - tail > PSB_SIZE + MOST_PADDING
				       ? memmem(later->bytes, later->size, tail,
						(size_t)(end - tail) - MOST_PADDING)
				       : NULL;

	if (!again)
		return false;
	earlier->size = (size_t)(tail - earlier->bytes);
	later->size -= (size_t)(again - later->bytes);
	later->bytes = again;
	return true;
}

/* Returns whether nothing is missing between them. */
static bool join(const struct trace *trace, struct auxtrace_buffer *earlier,
		 struct auxtrace_buffer *later)
{
	uint64_t distance = later->offset - earlier->offset;

	if (trace->info->is_snapshot)
		return drop_overlap(trace, earlier, later);
	if (earlier->size - distance <= MOST_PADDING)
		earlier->size = (size_t)distance;
	/* BTS skips the last bytes of its ring. */
	return (distance <= earlier->size || trace->info->type == AUXTRACE_INTEL_BTS) &&
	       !sideband_has_loss_before(trace->sideband, later);
}

struct cutter {
	struct trace *trace;
	uint32_t ring;
	bool is_open; /* the last chunk goes on in what follows */
	bool has_loss;
};

static void start_chunk(struct cutter *cutter, uint32_t buffer, size_t start)
{
	array_push(&cutter->trace->chunks, (struct chunk){ .ring = cutter->ring,
							   .buffer = buffer,
							   .start = start,
							   .follows_loss = cutter->has_loss });
	cutter->is_open = true;
	cutter->has_loss = false;
}

static void cut_at_psbs(struct cutter *cutter, const struct auxtrace_buffer *buffer, uint32_t index)
{
	const uint8_t *end = buffer->bytes + buffer->size, *at = buffer->bytes;

	for (const uint8_t *next = find_psb(at, end);; next = find_psb(at + PSB_SIZE, end)) {
		if (cutter->is_open)
			array_last(&cutter->trace->chunks)->size +=
				(size_t)((next ? next : end) - at);
		if (!next)
			return;
		at = next;
		start_chunk(cutter, index, (size_t)(at - buffer->bytes));
	}
}

static void cut_entries(struct cutter *cutter, const struct auxtrace_buffer *buffer, uint32_t index)
{
	for (size_t start = 0; buffer->size - start >= BTS_ENTRY_SIZE;) {
		bool goes_on = cutter->is_open;

		start_chunk(cutter, index, start);

		struct chunk *chunk = array_last(&cutter->trace->chunks);

		chunk->size = size_min(buffer->size - start, BTS_CHUNK_SIZE) / BTS_ENTRY_SIZE *
			      BTS_ENTRY_SIZE;
		start += chunk->size;
		chunk->first_ip = goes_on ? chunk[-1].last_ip : 0;
		chunk->last_ip =
			load_u64(buffer->bytes + start - BTS_ENTRY_SIZE + 8, HOST_IS_BIG_ENDIAN);
	}
}

/* BTS has no times, but all of a buffer had happened when it was read. */
static void describe_chunks(struct trace *trace, const struct trace_ring *ring)
{
	struct buffer bytes = { 0 };
	uint64_t latest = 0;

	for (size_t i = 0; i < ring->chunk_count; i++) {
		struct chunk *chunk = &trace->chunks.items[ring->first_chunk + i], header = *chunk;
		uint64_t tsc = ring->buffers.items[chunk->buffer].reference;

		if (trace->info->type == AUXTRACE_INTEL_PT) {
			header.size = size_min(header.size, LONGEST_HEADER);
			chunk_gather(trace, &header, &bytes);
			libipt_read_header(&bytes, &tsc, &chunk->first_ip);
			if (i && !chunk->follows_loss)
				chunk[-1].last_ip = chunk->first_ip;
		}

		uint64_t time = trace->is_timeless ? UINT64_MAX
				: tsc		   ? chunk_time_of(trace, chunk, tsc)
						   : 0;

		chunk->time = latest = time > latest ? time : latest;
	}
	array_free(&bytes);
}

static void cut_ring(struct trace *trace, uint32_t index)
{
	struct trace_ring *ring = &trace->rings.items[index];
	struct auxtrace_buffer *buffers = ring->buffers.items;
	struct cutter cutter = { trace, .ring = index };

	ring->first_chunk = trace->chunks.count;
	for (uint32_t i = 0; i < ring->buffers.count; i++) {
		bool goes_on =
			i + 1 < ring->buffers.count && join(trace, &buffers[i], &buffers[i + 1]);

		(trace->info->type == AUXTRACE_INTEL_PT ? cut_at_psbs
							: cut_entries)(&cutter, &buffers[i], i);
		cutter.is_open &= goes_on;
		cutter.has_loss |= !goes_on;
	}
	ring->chunk_count = trace->chunks.count - ring->first_chunk;
	describe_chunks(trace, ring);
}

void trace_cut(struct trace *trace, const struct auxtrace_buffers *buffers)
{
	struct map by_number = { 0 };

	array_for_each (buffer, buffers) {
		uint32_t index = map_number(&by_number, buffer->ring, 0, trace->rings.count);
		const struct thread *thread =
			machine_thread(trace->sideband->machine, -1, buffer->tid);

		if (index == trace->rings.count)
			array_push(&trace->rings,
				   (struct trace_ring){ buffer->cpu,
							.owner = { 0, thread->pid, buffer->tid } });
		array_push(&trace->rings.items[index].buffers, *buffer);
	}
	for (uint32_t i = 0; i < trace->rings.count; i++)
		cut_ring(trace, i);
	map_free(&by_number);
}

void chunk_gather(const struct trace *trace, const struct chunk *chunk, struct buffer *bytes)
{
	const struct auxtrace_buffer *buffer =
		&trace->rings.items[chunk->ring].buffers.items[chunk->buffer];

	bytes->count = 0;
	for (size_t start = chunk->start; bytes->count < chunk->size; buffer++, start = 0)
		buffer_add(bytes, buffer->bytes + start,
			   size_min(buffer->size - start, chunk->size - bytes->count));
}

uint64_t chunk_time_of(const struct trace *trace, const struct chunk *chunk, uint64_t tsc)
{
	enum { LEFT_OUT = 8 };
	const uint64_t reference =
		trace->rings.items[chunk->ring].buffers.items[chunk->buffer].reference;
	const int64_t distance = (int64_t)((tsc - reference) << LEFT_OUT) / (1 << LEFT_OUT);

	return tsc_to_time(&trace->info->tsc, reference + (uint64_t)distance);
}

void trace_free(struct trace *trace)
{
	array_for_each (ring, &trace->rings)
		array_free(&ring->buffers);
	array_free(&trace->rings);
	array_free(&trace->chunks);
}
