#include "perfdata/read/reader.h"

#include "perfdata/features.h"
#include "perfdata/metadata.h"
#include "perfdata/read/arch_clues.h"
#include "perfdata/read/deferred.h"
#include "perfdata/read/folder.h"
#include "perfdata/read/time_order.h"
#include "perfdata/simpleperf.h"

#include <inttypes.h>

enum {
	PROGRESS_STEP = 1024 * 1024,
	RECORDS_IN_A_TURN = 1024, /* of one file in a folder */
	MOST_DEFERRED_BYTES = 64 * 1024 * 1024,
};

struct reader {
	const char *name;
	const struct notices *notices;
	struct progress *progress;
	bool passes_metadata, keeps_file_order;
	bool passes_all;

	struct feed feed;
	struct cursor fed;

	struct sources sources;
	struct source *source; /* whose turn it is */
	struct file_layout layout;
	struct time_order order;
	struct deferred_chains deferred;
	struct buffer split_record;
	struct recording recording;
	struct reader_totals totals;

	struct auxtrace_buffers traces;
	bool keeps_traces;
	bool seeks_arch;
	bool ended;
};

void reader_reject(const struct reader *reader, const struct record *record, struct error *error)
{
	const char *type = record_type_name(record->type);

	error_set(error, "cannot read %s: the %s record at offset %" PRIu64 " is malformed",
		  reader->name, type ? type : "unknown", record->offset);
}

static bool name_in_error(const struct reader *reader, struct error *error)
{
	struct error cause = *error;

	return fail(error, "cannot read %s: %.500s", reader->name, cause.message);
}

static void tell_what_is_missing(const struct reader *reader)
{
	const struct file_layout *layout = &reader->layout;
	const struct source *cut = NULL;
	const char *name = reader->name;

	array_for_each (source, &reader->sources)
		if (source->has_bytes_left_over)
			cut = source;
	if (layout->state == FILE_UNFINISHED)
		notify(reader->notices,
		       "%s was not finished: its recorder was killed, ran out of space or is still running\n"
		       "  Every whole record was read. The last moments may be missing.",
		       name);
	else if (layout->state == FILE_CUT_IN_DATA)
		notify(reader->notices,
		       "%s is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes of records\n"
		       "  Every whole record was read. Later samples and the closing header are missing.",
		       name, reader->sources.items->input.end - layout->data.offset,
		       layout->data.size);
	else if (layout->state == FILE_CUT_IN_FEATURES)
		notify(reader->notices,
		       "%s is cut short: it has all its samples, but part of its closing header is missing",
		       name);
	else if (cut && cut != reader->sources.items)
		notify(reader->notices,
		       "%s/data.%td is cut short: there is no whole record at offset %" PRIu64 "\n"
		       "  Every record before it was read.",
		       name, cut - reader->sources.items - 1, cut->offset);
	else if (cut)
		notify(reader->notices,
		       "%s is cut short or ends with other data: there is no whole record at offset %" PRIu64
		       "\n"
		       "  Every record before it was read.",
		       name, cut->offset);
}

/* A rewriter keeps any trace, and a decoder reads Intel's. */
static bool is_trace_wanted(const struct reader *reader)
{
	return reader->keeps_traces &&
	       (reader->passes_all || auxtrace_is_intels(&reader->recording.auxtrace));
}

static void tell_of_skipped_trace(const struct reader *reader)
{
	const struct auxtrace_info *info = &reader->recording.auxtrace;

	if ((info->type || reader->totals.records_by_type[RECORD_AUXTRACE]) &&
	    !auxtrace_is_intels(info) && !is_trace_wanted(reader))
		notify(reader->notices,
		       "the %s trace in %s was skipped, as plumb decodes only Intel's hardware traces\n"
		       "  Its ordinary samples were read. `perf inject --itrace` turns a trace into samples.",
		       auxtrace_name(info->type), reader->name);
}

static void keep_trace(struct reader *reader, struct source *source)
{
	struct auxtrace_buffer trace = source->trace;

	if (!trace.bytes) {
		trace.bytes = source->trailer.items;
		trace.owns_bytes = true;
		source->trailer = (struct buffer){ 0 };
	}
	array_push(&reader->traces, trace);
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

static bool enqueue(struct reader *reader, struct record *record)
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
	bool timed = record->event->attr.sample_id_all && record->time != UINT64_MAX &&
		     !reader->keeps_file_order;

	reader->source->latest_time = timed ? record->time : 0;
	time_order_add(&reader->order, record, reader->source->latest_time,
		       source_record_lasts(reader->source));
	return true;
}

static bool take_in(struct reader *reader, struct record *record)
{
	struct source *source = reader->source;

	count(&reader->totals, record);
	if ((reader->passes_all || record->type == RECORD_AUXTRACE_ERROR) &&
	    record->type >= RECORD_FIRST_USER_TYPE && !source->trailer_size &&
	    (reader->passes_metadata || !metadata_is_rewritten(record)))
		time_order_add(&reader->order, record, source->latest_time,
			       source_record_lasts(source));
	switch (record->type) {
	case RECORD_FINISHED_ROUND:
		/* Rounds say nothing of the other files. */
		if (reader->sources.count == 1)
			time_order_end_round(&reader->order);
		return true;
	case RECORD_TRACING_DATA:
		if (source->trailer_size)
			feature_decode_and_keep(
				&reader->recording, FEATURE_TRACING_DATA,
				cursor_over(source->trailer.items, source->trailer.count, false));
		return true;
	case RECORD_AUXTRACE_INFO:
		if (!reader->recording.auxtrace.type)
			reader->recording.auxtrace = auxtrace_info_decode(record->body);
		source->keeps_traces = is_trace_wanted(reader);
		return true;
	case RECORD_AUXTRACE:
		if (source->keeps_traces && source->trailer_size)
			keep_trace(reader, source);
		return true;
	default:
		if (record->type >= RECORD_SIMPLEPERF_KALLSYMS)
			simpleperf_decode_record(&reader->recording, &reader->split_record, record);
		if (record->type >= RECORD_FIRST_USER_TYPE)
			return metadata_decode(&reader->recording, record);
		return !(record_type_name(record->type) || reader->passes_all) ||
		       enqueue(reader, record);
	}
}

/* Reading the file that is furthest behind keeps their records near each other in the queue. */
static void choose_source(struct reader *reader)
{
	reader->source = NULL;
	array_for_each (source, &reader->sources)
		if (!source->has_ended &&
		    (!reader->source || source->latest_time < reader->source->latest_time))
			reader->source = source;
	if (reader->source)
		return;
	reader->ended = true;
	time_order_release_all(&reader->order);
	tell_of_skipped_trace(reader);
	tell_what_is_missing(reader);
}

/* Takes in one more record, in the order stored. */
static bool advance(struct reader *reader, struct error *error)
{
	struct source *source = reader->source;
	uint64_t steps_before = source->input.offset / PROGRESS_STEP;
	struct record record;
	enum read_result result = source_next(source, &record, error);

	if (result == READ_FAILED) {
		reader->ended = true;
		return name_in_error(reader, error);
	}
	if (result == READ_ONE && !take_in(reader, &record)) {
		reader_reject(reader, &record, error);
		return false;
	}
	if (source->input.offset / PROGRESS_STEP != steps_before)
		progress_advance(reader->progress, 1);
	if (result == READ_END || reader->totals.records % RECORDS_IN_A_TURN == 0)
		choose_source(reader);
	return true;
}

static bool open_sources(struct reader *reader, int fd, struct error *error)
{
	const struct file_layout *layout = &reader->layout;
	uint64_t size = 0;

	if (!folder_open_sources(fd, &reader->sources, &reader->recording.kallsyms, error))
		return false;
	reader->source = reader->sources.items;
	if (!file_header_read(&reader->source->input, &reader->layout, &reader->recording, error))
		return false;
	if (layout->has_more_files && reader->sources.count == 1)
		return fail(error, "its samples are in the files data.0, data.1... of its folder\n"
				   "  Give the whole folder with -i.");
	/* A recorder that is killed while closing a file leaves the start of its features. */
	if (layout->state == FILE_UNFINISHED)
		reader->source->end = ENDS_IN_ANYTHING;
	else if (!layout->is_pipe && layout->state != FILE_CUT_IN_DATA)
		reader->source->end = ENDS_AS_STATED;
	array_for_each (source, &reader->sources) {
		source->swapped = layout->swapped;
		size += source->input.mapped_size;
	}
	if (reader->sources.count == 1)
		input_start_paging(&reader->source->input);
	progress_begin(reader->progress, "Reading samples", (size_t)(size / PROGRESS_STEP));
	return true;
}

/* Stack copies mean nothing until the architecture is known. */
static bool knows_enough(const struct reader *reader)
{
	const struct recording *recording = &reader->recording;
	uint64_t samples = reader->totals.records_by_type[PERF_RECORD_SAMPLE];

	/* A trace may have no samples beside it. */
	return (samples || reader->traces.count) && (recording->arch || !reader->seeks_arch);
}

struct reader *reader_open(int fd, const struct reader_settings *settings, struct error *error)
{
	struct reader *reader = allocate_zeroed(1, sizeof *reader);

	reader->name = settings->name;
	reader->notices = settings->notices;
	reader->progress = settings->progress;
	reader->passes_all = settings->passes_all;
	reader->passes_metadata = settings->passes_metadata;
	reader->keeps_file_order = settings->keeps_file_order;
	reader->keeps_traces = settings->keeps_traces;
	if (!open_sources(reader, fd, error)) {
		name_in_error(reader, error);
		goto failed;
	}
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

struct reader *reader_of_feed(struct feed feed)
{
	struct reader *reader = allocate_zeroed(1, sizeof *reader);

	reader->name = "the kernel's records";
	reader->feed = feed;
	reader->layout.is_pipe = true;
	return reader;
}

static enum read_result next_in_feed(struct reader *reader, struct record *record,
				     struct error *error)
{
	do {
		while (!reader->fed.left) {
			enum read_result result =
				reader->feed.refill(reader->feed.context, &reader->fed, error);

			if (result != READ_ONE)
				return result;
		}
		*record = record_view(reader->fed.at, false);
		cursor_take(&reader->fed, RECORD_HEADER_SIZE + record->body.left);
		count(&reader->totals, record);
	} while (record->type >= RECORD_FIRST_USER_TYPE &&
		 metadata_decode(reader->feed.recording, record));
	if (record_identify(record, reader->feed.recording))
		return READ_ONE;
	reader_reject(reader, record, error);
	return READ_FAILED;
}

static struct record record_of(const struct reader *reader, const struct queued_record *queued)
{
	struct record record = record_view(queued->bytes, reader->layout.swapped);

	if (queued->event_index != NO_EVENT)
		record.event = reader->recording.events.items[queued->event_index];
	record.time = queued->time;
	record.offset = queued->offset;
	return record;
}

bool reader_preview(struct reader *reader, bool (*look)(void *context, const struct record *record),
		    void *context, struct error *error)
{
	struct time_order *order = &reader->order;

	order->is_unbounded = true;
	while (!reader->ended)
		if (!advance(reader, error))
			return false;
	for (size_t i = order->handed_out; i < order->ready; i++) {
		const struct record record = record_of(reader, &order->queue.items[i]);

		if (!look(context, &record)) {
			reader_reject(reader, &record, error);
			return false;
		}
	}
	return true;
}

struct auxtrace_buffers reader_take_traces(struct reader *reader)
{
	struct auxtrace_buffers traces = reader->traces;

	reader->traces = (struct auxtrace_buffers){ 0 };
	return traces;
}

struct recording *reader_recording_to_extend(struct reader *reader)
{
	return &reader->recording;
}

enum read_result reader_next(struct reader *reader, struct record *record, struct error *error)
{
	const struct queued_record *next;

	if (reader->feed.refill)
		return next_in_feed(reader, record, error);
	while (!(next = time_order_next(&reader->order))) {
		if (reader->ended)
			return READ_END;
		if (!advance(reader, error))
			return READ_FAILED;
	}
	*record = record_of(reader, next);
	input_release_before(&reader->sources.items->input, next->offset);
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
	return reader->feed.refill ? reader->feed.recording : &reader->recording;
}

const struct reader_totals *reader_totals(const struct reader *reader)
{
	return &reader->totals;
}

/* Recent versions of perf sum up their LOST records in LOST_SAMPLES, so the two do not add. */
uint64_t reader_lost_samples(const struct reader *reader)
{
	const struct reader_totals *totals = &reader->totals;

	return totals->lost_samples || reader_recording(reader)->made_by_plumb
		       ? totals->lost_samples
		       : totals->lost_records;
}

uint64_t reader_lost_sideband(const struct reader *reader)
{
	return reader_recording(reader)->made_by_plumb ? reader->totals.lost_records : 0;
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
	auxtrace_buffers_free(&reader->traces);
	recording_free(&reader->recording);
	array_for_each (source, &reader->sources)
		source_close(source);
	array_free(&reader->sources);
	free(reader);
}
