#include "itrace/itrace.h"

#include "itrace/decoders.h"
#include "itrace/libipt.h"
#include "itrace/synth.h"

#include <inttypes.h>

struct ring_reader {
	uint64_t time; /* of its next step, or at least of its next chunk */
	size_t next_chunk;
	struct path *path; /* or NULL */
	const struct step *step;
	struct ring_state state;
};

struct itrace {
	struct reader *reader;
	struct progress *progress;
	struct auxtrace_buffers buffers;
	struct sideband sideband;
	struct trace trace;
	struct traced_code code;
	struct decoders *decoders;
	struct synth synth;
	size_t handed_out; /* of the synth's bytes */
	struct synthesized latest;

	struct ring_reader *rings;
	ARRAY(struct ring_reader *) heap; /* of those that have more, earliest first */
	struct record stored; /* the reader's next */
	bool has_stored, reader_has_ended;
};

static const struct event *traced_event(const struct recording *recording)
{
	array_for_each (event, &recording->events)
		if ((*event)->attr.type == recording->auxtrace.pmu_type)
			return *event;
	return NULL;
}

struct itrace *itrace_open(struct reader *reader, const struct itrace_options *options,
			   struct progress *progress, struct error *error)
{
	struct recording *recording = reader_recording_to_extend(reader);
	const struct auxtrace_info *info = &recording->auxtrace;
	const struct event *event = traced_event(recording);
	const bool is_pt = info->type == AUXTRACE_INTEL_PT;
	struct error cause;

	if (!event || (is_pt && !libipt_load(&cause))) {
		error_set(
			error,
			"cannot decode the %s trace: %.500s\n  To read only the samples, add --no-itrace.",
			auxtrace_name(info->type),
			event ? cause.message : "the recording lacks its event");
		return NULL;
	}

	struct itrace *itrace = allocate_zeroed(1, sizeof *itrace);
	const uint64_t config = event->attr.config;
	const bool is_timeless = options->is_timeless || !info->tsc.is_known ||
				 !(event->attr.sample_type & PERF_SAMPLE_TIME) ||
				 (is_pt && !(config & info->tsc_bit));

	itrace->reader = reader;
	itrace->progress = progress;
	itrace->trace = (struct trace){ info,
					&itrace->sideband,
					config,
					recording->cpu_id,
					is_timeless,
					.counts_cycles = config & info->cyc_bit,
					.is_of_user_space = event->attr.exclude_kernel };
	itrace->code = (struct traced_code){ &itrace->sideband, .lock = PTHREAD_MUTEX_INITIALIZER };
	itrace->synth = (struct synth){ *options,
					synth_events_add(recording, options,
							 (struct synth_source){
								 event, is_pt && !is_timeless,
								 info->is_per_cpu,
								 itrace->trace.counts_cycles }),
					&itrace->trace, block_cache_new(&itrace->code),
					.out.swapped = reader_layout(reader)->swapped };
	return itrace;
}

static bool is_before(const struct ring_reader *a, const struct ring_reader *b)
{
	return a->time != b->time ? a->time < b->time : a < b;
}

static void sift_down(struct itrace *itrace, size_t at)
{
	struct ring_reader **heap = itrace->heap.items;

	for (size_t child; (child = 2 * at + 1) < itrace->heap.count; at = child) {
		struct ring_reader *parent = heap[at];

		child += child + 1 < itrace->heap.count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], parent))
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

bool itrace_start(struct itrace *itrace, const struct catalog_settings *search, struct error *error)
{
	struct trace *trace = &itrace->trace;

	sideband_open(&itrace->sideband, reader_recording(itrace->reader), search);
	if (!reader_preview(itrace->reader, sideband_take, &itrace->sideband, error))
		return false;
	itrace->buffers = reader_take_traces(itrace->reader);
	trace_cut(trace, &itrace->buffers);
	itrace->rings = allocate_zeroed(trace->rings.count, sizeof *itrace->rings);
	for (size_t i = 0; i < trace->rings.count; i++) {
		const struct trace_ring *ring = &trace->rings.items[i];

		if (!ring->chunk_count)
			continue;
		itrace->rings[i] =
			(struct ring_reader){ trace->chunks.items[ring->first_chunk].time,
					      ring->first_chunk, .state.ring = ring };
		array_push(&itrace->heap, &itrace->rings[i]);
	}
	for (size_t i = itrace->heap.count / 2; i--;)
		sift_down(itrace, i);
	synth_begin(&itrace->synth);
	itrace->decoders = decoders_start(trace, &itrace->code, itrace->synth.blocks);
	progress_begin(itrace->progress, "Decoding the trace", trace->chunks.count);
	return true;
}

/* Once a path's steps are used up. Fails if the ring has no more. */
static bool move_on(struct itrace *itrace, struct ring_reader *reader)
{
	const struct trace_ring *ring = reader->state.ring;

	if (!reader->path->has_ended) {
		decoders_go_on(itrace->decoders, reader->path);
		reader->step = reader->path->steps.items;
		return true;
	}
	decoders_give_back(itrace->decoders, reader->path);
	progress_advance(itrace->progress, 1);
	reader->path = NULL;
	if (reader->next_chunk == ring->first_chunk + ring->chunk_count)
		return false;
	reader->time = itrace->trace.chunks.items[reader->next_chunk].time;
	return true;
}

/* Takes steps of the earliest ring, until another's or that time has come. */
static void advance(struct itrace *itrace, uint64_t until)
{
	struct ring_reader **heap = itrace->heap.items, *reader = heap[0];

	for (size_t i = 1; i <= 2 && i < itrace->heap.count; i++)
		until = heap[i]->time < until ? heap[i]->time : until;
	if (!reader->path) {
		reader->path = decoders_take(itrace->decoders, reader->next_chunk++);
		reader->step = reader->path->steps.items;
	}

	const struct step *end = reader->path->steps.items + reader->path->steps.count;

	reader->step = synth_take(&itrace->synth, &reader->state, reader->step, end, until);
	if (reader->step < end)
		reader->time = reader->step->time;
	else if (!move_on(itrace, reader))
		heap[0] = heap[--itrace->heap.count];
	sift_down(itrace, 0);
}

static void hand_out(struct itrace *itrace, struct record *record)
{
	const uint8_t *bytes = itrace->synth.out.items + itrace->handed_out;

	memcpy(&itrace->latest, bytes, sizeof itrace->latest);
	*record = record_view(bytes + sizeof itrace->latest, itrace->synth.out.swapped);
	record->event = itrace->latest.event;
	record->time = itrace->latest.time;
	record->traced = &itrace->latest.traced;
	itrace->handed_out += sizeof itrace->latest + RECORD_HEADER_SIZE + record->body.left;
}

enum read_result itrace_next(struct itrace *itrace, struct record *record, struct error *error)
{
	while (itrace->handed_out == itrace->synth.out.count) {
		itrace->handed_out = itrace->synth.out.count = 0;
		if (!itrace->has_stored && !itrace->reader_has_ended) {
			enum read_result result =
				reader_next(itrace->reader, &itrace->stored, error);

			if (result == READ_FAILED)
				return result;
			itrace->has_stored = result == READ_ONE;
			itrace->reader_has_ended = result == READ_END;
		}
		/* Of a record and a step at one time, the record comes first. */
		if (itrace->heap.count &&
		    (!itrace->has_stored || itrace->heap.items[0]->time < itrace->stored.time)) {
			advance(itrace, itrace->has_stored ? itrace->stored.time - 1 : UINT64_MAX);
			continue;
		}
		if (!itrace->has_stored)
			return READ_END;
		*record = itrace->stored;
		itrace->has_stored = false;
		return READ_ONE;
	}
	hand_out(itrace, record);
	return READ_ONE;
}

void itrace_tell_gaps(const struct itrace *itrace, const struct notices *notices)
{
	static const char *const causes[TRACE_FAULT_COUNT] = {
		[TRACE_BAD_PACKET] = "it is damaged, or has packets that libipt does not know",
		[TRACE_NO_CODE] =
			"its code was not found\n  Give the binaries with --symfs, and record the kernel's with --kcore.",
		[TRACE_MISMATCH] =
			"it does not match the code\n  The code may have changed as it ran. For the kernel's, record with --kcore.",
		[TRACE_OVERFLOW] = "the CPU could not write it fast enough\n  Record without cyc.",
		[TRACE_LOST] =
			"its ring was full, or between snapshots\n  Record with larger rings, such as -m ,64M.",
		[TRACE_ENDLESS_LOOP] = "its code loops without a packet",
	};

	for (size_t fault = 0; itrace && fault < TRACE_FAULT_COUNT; fault++) {
		const uint64_t count = itrace->synth.gaps[fault];

		if (count)
			notify(notices, "the trace has %" PRIu64 " gap%s where %s", count,
			       count == 1 ? "" : "s", causes[fault]);
	}
}

void itrace_close(struct itrace *itrace)
{
	if (!itrace)
		return;
	decoders_stop(itrace->decoders);
	free(itrace->synth.blocks);
	synth_free(&itrace->synth);
	traced_code_free(&itrace->code);
	trace_free(&itrace->trace);
	if (itrace->sideband.catalog)
		sideband_close(&itrace->sideband);
	auxtrace_buffers_free(&itrace->buffers);
	array_free(&itrace->heap);
	free(itrace->rings);
	free(itrace);
}
