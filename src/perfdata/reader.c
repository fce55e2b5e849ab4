#include "perfdata/reader.h"

#include "perfdata/arch_clues.h"
#include "perfdata/compression.h"
#include "perfdata/deferred.h"
#include "perfdata/metadata.h"
#include "perfdata/simpleperf.h"
#include "perfdata/time_order.h"
#include "perfdata/tracing_data.h"

#include <inttypes.h>

enum {
	PROGRESS_STEP = 1024 * 1024,
	MOST_TRACING_DATA = 1024 * 1024 / 2, /* that is searched for names */
	MOST_DEFERRED_BYTES = 64 * 1024 * 1024,
};

struct reader {
	const char *name;
	const struct notices *notices;
	struct progress *progress;

	struct input input;
	struct file_layout layout;
	struct decompressor *decompressor;
	struct time_order order;
	struct deferred_chains deferred;
	struct buffer split_record;
	struct recording recording;
	struct reader_totals totals;

	uint64_t stored_offset; /* of the latest record in the input itself */
	uint64_t progress_offset;
	uint32_t trace_kind;
	bool seeks_arch;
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

static void tell_of_skipped_trace(const struct reader *reader)
{
	static const char *const kinds[] = { "hardware", "Intel PT", "Intel BTS", "CoreSight",
					     "Arm SPE" };

	if (reader->totals.trace_bytes || recording_has_field(&reader->recording, PERF_SAMPLE_AUX))
		notify(reader->notices,
		       "the %s trace in %s was skipped, as plumb does not decode hardware traces\n"
		       "  Its ordinary samples were read. `perf inject --itrace` turns a trace into samples.",
		       kinds[reader->trace_kind < COUNT_OF(kinds) ? reader->trace_kind : 0],
		       reader->name);
}

static enum read_result refuse_size(const struct reader *reader, struct error *error)
{
	error_set(error, "cannot read %s: the record at offset %" PRIu64 " has a bad size",
		  reader->name, reader->stored_offset);
	return READ_FAILED;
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
	if (bytes_left_over && !ends_at_file_end)
		return refuse_size(reader, error);
	tell_of_skipped_trace(reader);
	tell_what_is_missing(reader, bytes_left_over || decompressor_holds_part_of_a_record(
								reader->decompressor));
	return READ_END;
}

/* Some records are followed by bytes that their size does not count. */
static uint64_t trailing_size(struct record record)
{
	if (record.type == RECORD_TRACING_DATA)
		return cursor_u32(&record.body);
	/* Before simpleperf split long records, it kept the upper half of their size here. */
	if (record.type == RECORD_SIMPLEPERF_KALLSYMS &&
	    cursor_u32(&record.body) >> 16 == record.misc)
		return (uint64_t)record.misc << 16;
	return record.type == RECORD_AUXTRACE ? cursor_u64(&record.body) : 0;
}

static bool skip_trailing(struct reader *reader, struct record *record, uint64_t size)
{
	size_t searched = size < MOST_TRACING_DATA ? (size_t)size : MOST_TRACING_DATA;
	const uint8_t *formats =
		record->type == RECORD_TRACING_DATA ? input_peek(&reader->input, searched) : NULL;

	record->body.left = 0; /* a stream's window may move */
	if (formats)
		tracing_data_name_events(&reader->recording, cursor_over(formats, searched, false));
	if (record->type == RECORD_AUXTRACE)
		reader->totals.trace_bytes += size;
	return input_skip(&reader->input, size);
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

	/* Cutting a file cannot make a size too small. A crash can leave zeroes at its end, and a
	 * recorder that was killed while closing it, the start of its features. */
	if (size < RECORD_HEADER_SIZE && load_u64(bytes, false) &&
	    reader->layout.state != FILE_UNFINISHED)
		return refuse_size(reader, error);
	if (size < RECORD_HEADER_SIZE || !(bytes = input_peek(input, size)))
		return end_of_records(reader, true, error);
	*record = record_view(bytes, reader->layout.swapped);
	input_skip(input, size);

	uint64_t trailing = trailing_size(*record);

	if (trailing && !skip_trailing(reader, record, trailing))
		return end_of_records(reader, true, error);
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

static void look_for_arch(struct reader *reader, const struct record *record)
{
	struct sample sample;

	/* A kernel thread has no user registers, but a later sample will. */
	if (!sample_decode(record, &sample) ||
	    ((record->event->attr.sample_type & PERF_SAMPLE_REGS_USER) &&
	     !sample.user_registers.mask))
		return;
	reader->seeks_arch = false;
	reader->recording.arch = arch_from_registers(&sample.user_registers);
}

static bool enqueue(struct reader *reader, struct record *record, bool lasting)
{
	if (!record_identify(record, &reader->recording))
		return false;
	if (!record->event)
		return true;
	if (record->type == RECORD_DEFERRED_CHAIN &&
	    !deferred_chains_add(&reader->deferred, record))
		return false;
	if (reader->seeks_arch && !reader->recording.arch && record->type == PERF_RECORD_SAMPLE)
		look_for_arch(reader, record);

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
	case RECORD_AUXTRACE_INFO:
		reader->trace_kind = cursor_u32(&record->body);
		return true;
	default:
		if (record->type >= RECORD_SIMPLEPERF_KALLSYMS)
			simpleperf_decode_record(&reader->recording, &reader->split_record, record);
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

/* Stack copies mean nothing until the architecture is known. */
static bool knows_enough(const struct reader *reader)
{
	const struct recording *recording = &reader->recording;
	uint64_t samples = reader->totals.records_by_type[PERF_RECORD_SAMPLE];

	return samples && (recording->arch || !reader->seeks_arch);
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
	reader->seeks_arch = true;
	while (!reader->ended && !knows_enough(reader) && !time_order_is_half_full(&reader->order))
		if (!advance(reader, error))
			goto failed;
	reader->seeks_arch = false;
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
	if (record->type == RECORD_DEFERRED_CHAIN)
		deferred_chains_drop(&reader->deferred, record);
	return READ_ONE;
}

bool reader_decode_sample(struct reader *reader, const struct record *record, struct sample *sample,
			  struct error *error)
{
	if (!sample_decode(record, sample)) {
		reader_reject(reader, record, error);
		return false;
	}
	if (!sample_awaits_chain(sample))
		return true;
	while (!deferred_chains_join(&reader->deferred, sample)) {
		if (reader->ended || time_order_is_half_full(&reader->order) ||
		    reader->deferred.memory > MOST_DEFERRED_BYTES) {
			sample->user_chain_is_lost = true;
			break;
		}
		if (!advance(reader, error))
			return false;
	}
	return true;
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
	deferred_chains_free(&reader->deferred);
	array_free(&reader->split_record);
	decompressor_free(reader->decompressor);
	recording_free(&reader->recording);
	input_close(&reader->input);
	free(reader);
}
