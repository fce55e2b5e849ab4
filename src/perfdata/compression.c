#include "perfdata/compression.h"

#include "perfdata/record.h"

#include <zstd.h>

enum { WINDOW_SIZE = 512 * 1024 };

/* The work that a recording can cause: so much for free, and so much more for each stored byte.
 * A record counts as its size and a little more. */
enum { FREE_WORK = 256 * 1024 * 1024, WORK_PER_BYTE = 4096, WORK_PER_RECORD = 128 };

struct decompressor {
	ZSTD_DStream *stream;
	ZSTD_inBuffer in;
	ZSTD_outBuffer out;
	size_t used; /* of `out` */
	uint64_t work_done, work_allowed;
	uint8_t payload[UINT16_MAX];
	uint8_t window[WINDOW_SIZE];
};

struct decompressor *decompressor_new(void)
{
	struct decompressor *decompressor = allocate_zeroed(1, sizeof *decompressor);

	decompressor->stream = allocated(ZSTD_createDStream());
	decompressor->out = (ZSTD_outBuffer){ decompressor->window, WINDOW_SIZE, 0 };
	decompressor->work_allowed = FREE_WORK;
	return decompressor;
}

void decompressor_feed(struct decompressor *decompressor, struct cursor payload)
{
	if (payload.left)
		memcpy(decompressor->payload, payload.at, payload.left);
	decompressor->in = (ZSTD_inBuffer){ decompressor->payload, payload.left, 0 };
	decompressor->work_allowed += (uint64_t)payload.left * WORK_PER_BYTE;
}

bool decompressor_next(struct decompressor *decompressor, bool swapped, const uint8_t **record,
		       struct error *error)
{
	ZSTD_outBuffer *out = &decompressor->out;
	ZSTD_inBuffer *in = &decompressor->in;

	for (;;) {
		const uint8_t *next = decompressor->window + decompressor->used;
		size_t held = out->pos - decompressor->used;

		if (held >= RECORD_HEADER_SIZE) {
			size_t size = record_stated_size(next, swapped);

			if (size < RECORD_HEADER_SIZE)
				return fail(error, "it holds a record of %zu bytes", size);
			if (decompressor->work_done > decompressor->work_allowed)
				return fail(error,
					    "it unpacks to far more than any recording does");
			if (size <= held) {
				decompressor->work_done += size + WORK_PER_RECORD;
				decompressor->used += size;
				*record = next;
				return true;
			}
		}
		/* Only a full window can have left output behind in the stream. */
		if (in->pos == in->size && out->pos < out->size) {
			*record = NULL;
			return true;
		}
		memmove(decompressor->window, next, held);
		decompressor->used = 0;
		out->pos = held;

		size_t result = ZSTD_decompressStream(decompressor->stream, out, in);

		if (ZSTD_isError(result))
			return fail(error, "zstd says: %s", ZSTD_getErrorName(result));
	}
}

bool decompressor_holds_part_of_a_record(const struct decompressor *decompressor)
{
	return decompressor && decompressor->out.pos > decompressor->used;
}

void decompressor_free(struct decompressor *decompressor)
{
	if (decompressor)
		ZSTD_freeDStream(decompressor->stream);
	free(decompressor);
}

struct compressor {
	ZSTD_CStream *stream;
	uint8_t payload[RECORD_MAX_SIZE - RECORD_HEADER_SIZE];
};

struct compressor *compressor_new(int level)
{
	struct compressor *compressor = allocate_zeroed(1, sizeof *compressor);

	compressor->stream = allocated(ZSTD_createCStream());
	ZSTD_CCtx_setParameter(compressor->stream, ZSTD_c_compressionLevel, level);
	return compressor;
}

static void pack_chunk(struct compressor *compressor, ZSTD_inBuffer chunk, struct buffer *out)
{
	for (size_t unflushed = 1; unflushed;) {
		ZSTD_outBuffer packed = { compressor->payload, sizeof compressor->payload, 0 };

		unflushed = ZSTD_compressStream2(compressor->stream, &packed, &chunk, ZSTD_e_flush);
		/* With these parameters, only an allocation can fail. */
		allocated(ZSTD_isError(unflushed) ? NULL : compressor);

		/* No padding, which would be taken for part of the stream. */
		struct perf_event_header header = {
			.type = RECORD_COMPRESSED,
			.size = (uint16_t)(sizeof header + packed.pos),
		};

		buffer_add(out, &header, sizeof header);
		buffer_add(out, compressor->payload, packed.pos);
	}
}

void compressor_pack(struct compressor *compressor, const struct buffer *records,
		     struct buffer *out)
{
	for (size_t at = 0; at < records->count;) {
		size_t size = 0;

		while (at + size < records->count && size < COMPRESSOR_LARGEST_CHUNK / 2)
			size += record_stated_size(records->items + at + size, false);
		pack_chunk(compressor, (ZSTD_inBuffer){ records->items + at, size, 0 }, out);
		at += size;
	}
}

void compressor_free(struct compressor *compressor)
{
	if (compressor)
		ZSTD_freeCStream(compressor->stream);
	free(compressor);
}
