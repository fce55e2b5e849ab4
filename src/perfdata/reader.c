#include "perfdata/reader.h"

#include "perfdata/compression.h"
#include "perfdata/metadata.h"
#include "perfdata/time_order.h"

#include <inttypes.h>

enum { PROGRESS_STEP = 1024 * 1024 };

struct reader {
	const char *name;
	const struct notices *notices;
	struct progress *progress;

	struct input input;
	struct file_layout layout;
	struct decompressor *decompressor;
	struct time_order order;
	struct recording recording;
	struct reader_totals totals;

	uint64_t stored_offset; /* of the latest record in the input itself */
	uint64_t progress_offset;
	bool ended;
};

void reader_reject(const struct reader *reader, const struct record *record, struct error *error)
{
	const char *type = record_type_name(record->type);

	error_set(error, "cannot read %s: the %s record at offset %" PRIu64 " is malformed",
		  reader->name, type ? type : "unknown", record->offset);
}

static void tell_what_is_missing(const struct reader *reader, bool bytes_left_over)
{
	const struct file_layout *layout = &reader->layout;
	const char *name = reader->name;

	if (layout->state == FILE_UNFINISHED)
		notify(reader->notices,
		       "%s was not finished: its recorder was killed, ran out of space or is still running\n"
		       "  Every whole record was read. The last moments may be missing.",
		       name);
	else if (layout->state == FILE_CUT_IN_DATA)
		notify(reader->notices,
		       "%s is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes of records\n"
		       "  Every whole record was read. Later samples and the closing header are missing.",
		       name, reader->input.end - layout->data.offset, layout->data.size);
	else if (layout->state == FILE_CUT_IN_FEATURES)
		notify(reader->notices,
		       "%s is cut short: it has all its samples, but part of its closing header is missing",
		       name);
	else if (bytes_left_over)
		notify(reader->notices,
		       "%s is cut short or ends with other data: there is no whole record at offset %" PRIu64
		       "\n"
		       "  Every record before it was read.",
		       name, reader->stored_offset);
}

/* The input holds no further whole record. That is an error only if nothing explains it. */
static enum read_result end_of_records(struct reader *reader, bool bytes_left_over,
				       struct error *error)
{
	bool ends_at_file_end = reader->layout.is_pipe || reader->layout.state == FILE_UNFINISHED ||
				reader->layout.state == FILE_CUT_IN_DATA;

	if (reader->input.read_error) {
		error_set(error, "cannot read %s: %s", reader->name,
			  strerror(reader->input.read_error));
		return READ_FAILED;
	}
	if (bytes_left_over && !ends_at_file_end) {
		error_set(error, "cannot read %s: the record at offset %" PRIu64 " has a bad size",
			  reader->name, reader->stored_offset);
		return READ_FAILED;
	}
	tell_what_is_missing(reader, bytes_left_over || decompressor_holds_part_of_a_record(
								reader->decompressor));
	return READ_END;
}

/* Some records are followed by bytes that their size does not count. */
static uint64_t trailing_size(struct record record)
{
	if (record.type == RECORD_TRACING_DATA)
		return cursor_u32(&record.body);
	return record.type == RECORD_AUXTRACE ? cursor_u64(&record.body) : 0;
}

static enum read_result next_in_input(struct reader *reader, struct record *record,
				      struct error *error)
{
	struct input *input = &reader->input;
	const uint8_t *bytes = input_peek(input, RECORD_HEADER_SIZE);

	reader->stored_offset = input->offset;
	if (!bytes)
		return end_of_records(reader, input_peek(input, 1), error);

	size_t size = record_stated_size(bytes, reader->layout.swapped);

	if (size < RECORD_HEADER_SIZE || !(bytes = input_peek(input, size)))
		return end_of_records(reader, true, error);
	*record = record_view(bytes, reader->layout.swapped);
	input_skip(input, size);

	uint64_t trailing = trailing_size(*record);

	if (trailing) {
		record->body.left = 0; /* skipping may move a stream's window */
		if (!input_skip(input, trailing))
			return end_of_records(reader, true, error);
	}
	if (input->offset - reader->progress_offset >= PROGRESS_STEP) {
		progress_advance(reader->progress, 1);
		reader->progress_offset += PROGRESS_STEP;
	}
	return READ_ONE;
}

static bool start_unpacking(struct reader *reader, struct record record)
{
	struct cursor payload = record.body;

	if (record.type == RECORD_COMPRESSED2)
		payload = cursor_split(&record.body, 1, cursor_u64(&record.body));
	if (!reader->decompressor)
		reader->decompressor = decompressor_new();
	decompressor_feed(reader->decompressor, payload);
	return !payload.overrun;
}

static void count(struct reader_totals *totals, const struct record *record)
{
	totals->records++;
	if (record->type < RECORD_TYPE_COUNT)
		totals->records_by_type[record->type]++;
	if (record->type == PERF_RECORD_LOST)
		totals->lost_records += record_lost_count(record);
	if (record->type == PERF_RECORD_LOST_SAMPLES)
		totals->lost_samples += record_lost_count(record);
}

static bool enqueue(struct reader *reader, struct record *record, bool lasting)
{
	if (!record_identify(record, &reader->recording))
		return false;
	if (!record->event)
		return true;

	/* Where only samples have a time, the order in the file is the best there is. */
	bool timed = record->event->attr.sample_id_all && record->time != UINT64_MAX;

	time_order_add(&reader->order, record, timed ? record->time : 0, lasting);
	return true;
}

static bool take_in(struct reader *reader, struct record *record, bool unpacked)
{
	count(&reader->totals, record);
	switch (record->type) {
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return !unpacked && start_unpacking(reader, *record);
	case RECORD_FINISHED_ROUND:
		time_order_end_round(&reader->order);
		return true;
	default:
		if (record->type >= RECORD_FIRST_USER_TYPE)
			return metadata_decode(&reader->recording, record);
		return !record_type_name(record->type) ||
		       enqueue(reader, record, reader->input.mapped && !unpacked);
	}
}

/* Takes in one more record, in the order stored. */
static bool advance(struct reader *reader, struct error *error)
{
	const uint8_t *unpacked = NULL;
	struct record record;
	struct error cause;

	if (reader->decompressor &&
	    !decompressor_next(reader->decompressor, reader->layout.swapped, &unpacked, &cause))
		return fail(error,
			    "cannot read %s: the compressed record at offset %" PRIu64
			    " is malformed: %.200s",
			    reader->name, reader->stored_offset, cause.message);
	if (unpacked) {
		record = record_view(unpacked, reader->layout.swapped);
	} else {
		enum read_result result = next_in_input(reader, &record, error);

		if (result != READ_ONE) {
			reader->ended = true;
			time_order_release_all(&reader->order);
			return result == READ_END;
		}
	}
	record.offset = reader->stored_offset;
	if (take_in(reader, &record, unpacked))
		return true;
	reader_reject(reader, &record, error);
	return false;
}

struct reader *reader_open(int fd, const char *name, const struct notices *notices,
			   struct progress *progress, struct error *error)
{
	struct reader *reader = allocate_zeroed(1, sizeof *reader);
	struct error cause;

	reader->name = name;
	reader->notices = notices;
	reader->progress = progress;
	if (!input_open(&reader->input, fd, &cause) ||
	    !file_header_read(&reader->input, &reader->layout, &reader->recording, &cause)) {
		error_set(error, "cannot read %s: %.500s", name, cause.message);
		goto failed;
	}
	progress_begin(progress, "Reading samples",
		       (size_t)(reader->input.mapped_size / PROGRESS_STEP));
	while (!reader->ended && !reader->totals.records_by_type[PERF_RECORD_SAMPLE] &&
	       !time_order_is_full(&reader->order))
		if (!advance(reader, error))
			goto failed;
	return reader;
failed:
	reader_close(reader);
	return NULL;
}

enum read_result reader_next(struct reader *reader, struct record *record, struct error *error)
{
	const struct queued_record *next;

	while (!(next = time_order_next(&reader->order))) {
		if (reader->ended)
			return READ_END;
		if (!advance(reader, error))
			return READ_FAILED;
	}
	*record = record_view(next->bytes, reader->layout.swapped);
	record->event = reader->recording.events.items[next->event_index];
	record->time = next->time;
	record->offset = next->offset;
	input_release_before(&reader->input, next->offset);
	return READ_ONE;
}

const struct recording *reader_recording(const struct reader *reader)
{
	return &reader->recording;
}

const struct reader_totals *reader_totals(const struct reader *reader)
{
	return &reader->totals;
}

const struct file_layout *reader_layout(const struct reader *reader)
{
	return &reader->layout;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	time_order_free(&reader->order);
	decompressor_free(reader->decompressor);
	recording_free(&reader->recording);
	input_close(&reader->input);
	free(reader);
}
