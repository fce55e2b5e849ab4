#include "perfdata/read/source.h"

#include "base/prefetch.h"

#include <inttypes.h>

enum { LONGEST_KEPT_TRAILER = 64 * 1024 * 1024, TRAILER_STEP = 256 * 1024, PREFETCH_AHEAD = 4 };

static enum read_result refuse_size(const struct source *source, struct error *error)
{
	error_set(error, "the record at offset %" PRIu64 " has a bad size", source->offset);
	return READ_FAILED;
}

/* The input holds no further whole record. That is an error only if nothing explains it. */
static enum read_result end_of_records(struct source *source, bool bytes_left_over,
				       struct error *error)
{
	if (source->input.read_error) {
		error_set(error, "%s", strerror(source->input.read_error));
		return READ_FAILED;
	}
	if (bytes_left_over && source->end == ENDS_AS_STATED)
		return refuse_size(source, error);
	source->has_ended = true;
	source->has_bytes_left_over =
		bytes_left_over || decompressor_holds_part_of_a_record(source->decompressor);
	return READ_END;
}

static uint64_t trailer_size(struct record record)
{
	if (record.type == RECORD_TRACING_DATA)
		return cursor_u32(&record.body);
	/* Before simpleperf split long records, it kept the upper half of their size here. */
	if (record.type == RECORD_SIMPLEPERF_KALLSYMS &&
	    cursor_u32(&record.body) >> 16 == record.misc)
		return (uint64_t)record.misc << 16;
	return record.type == RECORD_AUXTRACE ? cursor_u64(&record.body) : 0;
}

static bool skip_trailer(struct source *source, struct record *record)
{
	uint64_t size = source->trailer_size;
	const bool is_trace = record->type == RECORD_AUXTRACE;
	size_t most_kept = record->type == RECORD_TRACING_DATA ? LONGEST_KEPT_TRAILER : 0;

	if (is_trace) {
		source->trace = auxtrace_buffer_decode(record->body);
		source->trace.bytes = source->input.mapped ? input_peek(&source->input, 1) : NULL;
		most_kept = source->keeps_traces && !source->input.mapped ? SIZE_MAX : 0;
	}
	record->body.left = 0; /* a stream's window may move */
	source->trailer.count = 0;
	while (size && source->trailer.count < most_kept) {
		size_t step = size < TRAILER_STEP ? (size_t)size : TRAILER_STEP;
		const uint8_t *bytes = input_peek(&source->input, step);

		if (!bytes)
			break;
		buffer_add(&source->trailer, bytes, step);
		input_skip(&source->input, step);
		size -= step;
	}
	return input_skip(&source->input, size);
}

static enum read_result next_in_input(struct source *source, struct record *record,
				      struct error *error)
{
	struct input *input = &source->input;
	const uint8_t *bytes = input_peek(input, RECORD_HEADER_SIZE);

	source->offset = input->offset;
	if (!bytes)
		return end_of_records(source, input_peek(input, 1), error);

	size_t size = record_stated_size(bytes, source->swapped);

	/* No cut makes a size too small, but a crash can leave zeroes at the end of a file. */
	if (size < RECORD_HEADER_SIZE && load_u64(bytes, false) && source->end != ENDS_IN_ANYTHING)
		return refuse_size(source, error);
	if (size < RECORD_HEADER_SIZE || !(bytes = input_peek(input, size)))
		return end_of_records(source, true, error);
	*record = record_view(bytes, source->swapped);
	input_skip(input, size);
	/* Each header says where the next is, so those ahead can only be guessed at. */
	prefetch(bytes + PREFETCH_AHEAD * size);
	source->trailer_size = trailer_size(*record);
	if (source->trailer_size && !skip_trailer(source, record))
		return end_of_records(source, true, error);
	return READ_ONE;
}

static bool start_unpacking(struct source *source, struct record record, struct error *error)
{
	struct cursor payload = record.body;

	if (record.type == RECORD_COMPRESSED2)
		payload = cursor_split(&record.body, 1, cursor_u64(&record.body));
	if (source->is_unpacked)
		return fail(error, "it is inside another compressed record");
	if (payload.overrun)
		return fail(error, "its data is longer than the record");
	if (!source->decompressor)
		source->decompressor = decompressor_new();
	decompressor_feed(source->decompressor, payload);
	return true;
}

static enum read_result refuse_compressed(const struct source *source, struct error *error)
{
	struct error cause = *error;

	error_set(error, "the compressed record at offset %" PRIu64 " is malformed: %.200s",
		  source->offset, cause.message);
	return READ_FAILED;
}

enum read_result source_next(struct source *source, struct record *record, struct error *error)
{
	const uint8_t *unpacked = NULL;

	if (source->decompressor &&
	    !decompressor_next(source->decompressor, source->swapped, &unpacked, error))
		return refuse_compressed(source, error);
	source->is_unpacked = unpacked;
	source->trailer_size = 0;
	if (unpacked) {
		*record = record_view(unpacked, source->swapped);
	} else {
		enum read_result result = next_in_input(source, record, error);

		if (result != READ_ONE)
			return result;
	}
	record->offset = source->offset;
	if ((record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) &&
	    !start_unpacking(source, *record, error))
		return refuse_compressed(source, error);
	return READ_ONE;
}

void source_close(struct source *source)
{
	decompressor_free(source->decompressor);
	array_free(&source->trailer);
	input_close(&source->input);
}
