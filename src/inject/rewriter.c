#include "inject/rewriter.h"

#include "base/running_kernel.h"
#include "base/text.h"
#include "binary/files/locate.h"
#include "inject/jit_images.h"
#include "inject/sleep_times.h"
#include "perfdata/features.h"
#include "perfdata/wait_details.h"
#include "perfdata/write/writer.h"
#include "record/encode/sample_encoder.h"

#include <sys/utsname.h>

enum { FLUSH_AT = 256 * 1024 };

#define TOO_LONG "a sample is too long to be given a period\n  Add --convert-callchain."

struct rewriter {
	struct session *session;
	const struct rewrite_settings *settings;
	struct rewrite_totals *totals;
	struct recording written;
	struct writer *writer;
	struct buffer *out;
	enum binaries_to_list listing;
	struct binary_list binaries;
	struct sample_encoder encoder;
	struct jit_images jit_images;
	struct sleep_times sleeps;
	size_t entries_seen, binaries_taken_over, binaries_announced;
};

static bool is_unwound(const struct rewriter *rewriter, const struct event *event)
{
	return rewriter->settings->unwinds && (event->attr.sample_type & PERF_SAMPLE_STACK_USER);
}

static void describe_event(struct rewriter *rewriter, const struct event *read)
{
	const struct syscall_merging *merging = rewriter->settings->merging;
	struct event *event = recording_add_event(&rewriter->written, &read->attr);

	recording_name_event(event, read->name);
	event->attr.size = sizeof event->attr;
	event->resolved_chains = read->resolved_chains || is_unwound(rewriter, read);
	event->has_stop_reasons = read->has_stop_reasons;
	event->has_whole_syscalls = read->has_whole_syscalls;
	if (is_unwound(rewriter, read))
		sample_attr_after_unwinding(&event->attr, false);
	if (merging && read->index == merging->entry_event) {
		event->attr.sample_type |= PERF_SAMPLE_PERIOD;
		event->has_whole_syscalls = true;
	}
	if (rewriter->settings->merges_sleeps && text_equals(read->name, "sched:sched_switch"))
		event->attr.sample_type |= PERF_SAMPLE_PERIOD;
	array_for_each (id, &read->ids)
		recording_add_event_id(&rewriter->written, event, *id);
	/* plumb's mark needs one, and no record has this. */
	for (uint64_t id = UINT64_MAX - read->index; !event->ids.count; id -= MOST_EVENTS)
		recording_add_event_id(&rewriter->written, event, id);
}

static bool trims(const struct rewriter *rewriter)
{
	return rewriter->session->filter.times.ranges.count;
}

/* The writer makes these anew, or they no longer hold. */
static bool is_replaced(const struct rewriter *rewriter, uint32_t feature)
{
	return (feature == FEATURE_SAMPLE_TIME && trims(rewriter)) || feature == FEATURE_BUILD_ID ||
	       feature == FEATURE_EVENT_DESCRIPTION || feature == FEATURE_DIRECTORY ||
	       feature == FEATURE_COMPRESSED || feature == FEATURE_AUXTRACE;
}

static bool ends_pipe_header(const struct stored_feature *feature)
{
	return feature->number >= FEATURE_FIRST_AFTER_PERF_6 && !feature->bytes.left;
}

/* A pipe has no table at its end, and its build ids go ahead of the records that need them. */
static void announce_binaries(struct rewriter *rewriter)
{
	const struct recording *written = &rewriter->written;

	for (; rewriter->binaries_announced < written->binaries.count;
	     rewriter->binaries_announced++)
		if (rewriter->writer && writer_is_pipe(rewriter->writer))
			feature_encode_build_id(
				rewriter->out, RECORD_BUILD_ID,
				&written->binaries.items[rewriter->binaries_announced]);
}

/* A pipe can list more at any time. */
static void take_over_binaries(struct rewriter *rewriter)
{
	const struct recording *read = rewriter->session->recording;

	while (rewriter->binaries_taken_over < read->binaries.count)
		binary_list_take_over(&rewriter->binaries,
				      &read->binaries.items[rewriter->binaries_taken_over++]);
	announce_binaries(rewriter);
}

static void describe(struct rewriter *rewriter)
{
	const struct recording *read = rewriter->session->recording;
	struct recording *written = &rewriter->written;

	array_for_each (event, &read->events)
		describe_event(rewriter, *event);
	array_for_each (feature, &read->stored_features)
		if (!is_replaced(rewriter, feature->number) && !ends_pipe_header(feature))
			array_push(&written->stored_features, *feature);
	take_over_binaries(rewriter);
	buffer_add(&written->guest_build_ids, read->guest_build_ids.items,
		   read->guest_build_ids.count);
	written->arch = read->arch;
	written->hostname =
		""; /* if it has none: readers find the size of a word by this feature */
	written->made_by_plumb = read->made_by_plumb;
}

static bool is_from_this_kernel(const struct recording *recording)
{
	struct utsname host;

	uname(&host);
	return recording->hostname && text_equals(recording->hostname, host.nodename) &&
	       recording->os_release && text_equals(recording->os_release, host.release);
}

/* The recording may lack its build id. */
static bool find_binary(void *context, struct binary *binary)
{
	const struct rewriter *rewriter = context;

	array_for_each (known, &rewriter->settings->known_ids)
		if (text_equals(known->path, binary->origin.path)) {
			binary->build_id = known->build_id;
			return true;
		}

	bool is_running = binary->kind == BINARY_KERNEL && !binary->build_id.size &&
			  is_from_this_kernel(rewriter->session->recording);

	if (binary_has_file_offsets(binary))
		locate_part(binary, PART_CODE);
	if (is_running)
		binary->build_id = running_kernel_build_id();
	return is_running || binary_has_file_offsets(binary);
}

static void copy_mapping(struct rewriter *rewriter, const struct record *record)
{
	struct binary *binary = NULL;
	struct record_origin origin;
	struct mapped_file file;

	if (rewriter->settings->puts_ids_in_mappings && record->event &&
	    record_decode_mmap(record, &file) && !file.build_id.size &&
	    record_decode_origin(record, &origin))
		binary = catalog_find(rewriter->session->catalog, &file);
	if (!binary || !find_binary(rewriter, binary) || !binary->build_id.size) {
		record_copy(rewriter->out, record);
		return;
	}
	file.build_id = binary->build_id;
	record_encode_mmap(rewriter->out, record->event, &file, &origin);
}

static bool copy_other(struct rewriter *rewriter, const struct record *record, struct error *error)
{
	struct session *session = rewriter->session;
	size_t known = session->catalog->binaries.count;

	if (!machine_apply(session->machine, record)) {
		reader_reject(session->reader, record, error);
		return false;
	}
	while (rewriter->listing == LIST_ALL_BINARIES && known < session->catalog->binaries.count)
		binary_list_add(&rewriter->binaries, session->catalog->binaries.items[known++]);
	announce_binaries(rewriter);
	if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) {
		record_copy(rewriter->out, record);
		return true;
	}
	copy_mapping(rewriter, record);
	return !rewriter->settings->writes_jit_images ||
	       jit_images_restore(&rewriter->jit_images, record, error);
}

/* Of a wait, only the part that is in the range stays. */
static bool is_kept(struct rewriter *rewriter, struct sample *sample)
{
	const struct filter *filter = &rewriter->session->filter;
	struct recording *written = &rewriter->written;

	if (!trims(rewriter))
		return true;

	bool is_wait = event_is_wait(sample->event) && !wait_details_of(sample).is_sum;

	if (is_wait)
		filter_clip_wait(filter, sample);
	if (!filter_takes_sample(filter, sample))
		return false;

	uint64_t start = is_wait && sample->period < sample->time ? sample->time - sample->period
								  : sample->time;

	if (!written->first_sample_time || start < written->first_sample_time)
		written->first_sample_time = start;
	if (sample->time > written->last_sample_time)
		written->last_sample_time = sample->time;
	return true;
}

static void encode_sample(struct rewriter *rewriter, const struct sample *sample,
			  const struct record *record)
{
	size_t start = rewriter->out->count;
	const struct sample_form form = { .is_unwound = is_unwound(rewriter, sample->event),
					  .lists_callers = rewriter->encoder.binaries };
	enum stop_reason stop =
		sample_encoder_add(&rewriter->encoder, rewriter->out, sample, record, form).stop;

	if (trims(rewriter) && event_is_wait(sample->event) && sample->event->resolved_chains) {
		sample_set_time(rewriter->out, start, &sample->event->attr, sample->time);
		sample_set_period(rewriter->out, start, &sample->event->attr, sample->period);
	}
	rewriter->totals->unwound += form.is_unwound;
	rewriter->totals->cut += form.is_unwound && stop_reason_is_cut(stop);
}

static bool copy_sample(struct rewriter *rewriter, const struct record *record, struct error *error)
{
	const struct syscall_merging *merging = rewriter->settings->merging;
	struct sample sample;

	if (!reader_decode_sample(rewriter->session->reader, record, &sample, error) ||
	    (rewriter->settings->writes_jit_images &&
	     !jit_images_catch_up(&rewriter->jit_images, &sample, record, error)))
		return false;

	size_t start = rewriter->out->count;

	if (merging && sample.event->index == merging->exit_event)
		return true;
	if (!merging || sample.event->index != merging->entry_event) {
		if (!is_kept(rewriter, &sample))
			return true;
		encode_sample(rewriter, &sample, record);
		return !rewriter->settings->merges_sleeps ||
		       sleep_times_merge(&rewriter->sleeps, rewriter->session->recording, &sample,
					 rewriter->out, start) ||
		       fail(error, TOO_LONG);
	}

	/* There can be more by now, if it is still being recorded. */
	uint64_t duration = rewriter->entries_seen < merging->durations.count
				    ? merging->durations.items[rewriter->entries_seen++]
				    : SYSCALL_NOT_PAIRED;

	rewriter->totals->unpaired += duration == SYSCALL_NOT_PAIRED;
	if (duration == SYSCALL_NOT_PAIRED || !is_kept(rewriter, &sample))
		return true;
	rewriter->totals->merged++;
	encode_sample(rewriter, &sample, record);
	return sample_set_period(rewriter->out, start, &sample.event->attr, duration) ||
	       fail(error, TOO_LONG);
}

static bool is_dropped(const struct rewriter *rewriter, const struct record *record)
{
	const uint32_t type = record->type;

	if (!rewriter->session->itrace || record->traced)
		return false;
	return type == RECORD_AUXTRACE_INFO || type == PERF_RECORD_AUX ||
	       type == PERF_RECORD_ITRACE_START ||
	       (rewriter->settings->strips &&
		(type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH ||
		 type == PERF_RECORD_SWITCH_CPU_WIDE));
}

/* The reader is ahead, so a trace comes before the records of its time, as a decoder needs it. */
static bool copy_traces(struct rewriter *rewriter, struct error *error)
{
	struct auxtrace_buffers traces = reader_take_traces(rewriter->session->reader);
	bool copied = true;

	array_for_each (trace, &traces)
		copied = copied && writer_add_trace(rewriter->writer, trace, error);
	auxtrace_buffers_free(&traces);
	return copied;
}

static bool copy_records(struct rewriter *rewriter, struct error *error)
{
	struct session *session = rewriter->session;
	enum read_result result;
	bool has_trace = false;
	struct record record;

	while ((result = session_next_record(session, &record, error)) == READ_ONE) {
		if (session->recording->events.count != rewriter->written.events.count)
			return fail(error,
				    "the recording announces an event after its first sample");
		take_over_binaries(rewriter);
		if (is_dropped(rewriter, &record))
			continue;
		if (has_trace && !copy_traces(rewriter, error))
			return false;
		has_trace |= record.type == RECORD_AUXTRACE_INFO;
		if (!(record.type == PERF_RECORD_SAMPLE ? copy_sample : copy_other)(rewriter,
										    &record, error))
			return false;
		if (rewriter->out->count >= FLUSH_AT && !writer_flush(rewriter->writer, error))
			return false;
	}
	take_over_binaries(rewriter);
	return result == READ_END && copy_traces(rewriter, error) &&
	       writer_finish(rewriter->writer, error);
}

static bool write_all(struct rewriter *rewriter, struct error *error)
{
	const struct session *session = rewriter->session;
	const char *cache_root = session->catalog->settings.buildid_dir;

	rewriter->out = writer_records(rewriter->writer);
	rewriter->jit_images = (struct jit_images){ session->machine, .out = rewriter->out };
	rewriter->listing = rewriter->settings->build_ids;
	/* There, an id has to come ahead of its mapping. And a trace may need any. */
	if (rewriter->listing && (writer_is_pipe(rewriter->writer) ||
				  (session->recording->auxtrace.type && !session->itrace)))
		rewriter->listing = LIST_ALL_BINARIES;
	if (rewriter->listing && cache_root)
		rewriter->binaries.cache = cache_filler_new(cache_root);
	if (rewriter->listing == LIST_USED_BINARIES)
		rewriter->encoder.binaries = &rewriter->binaries;
	return copy_records(rewriter, error);
}

bool rewrite(struct session *session, const struct rewrite_settings *settings,
	     struct rewrite_totals *totals, struct error *error)
{
	struct rewriter rewriter = { .session = session, .settings = settings, .totals = totals };
	struct error not_cached;

	if (!session->recording->events.count)
		return fail(error, "the recording has no events");
	if (session->itrace &&
	    !(session->recording->events.items[0]->attr.sample_type & PERF_SAMPLE_IDENTIFIER))
		return fail(
			error,
			"--itrace: the recording's records do not name their events, so none can be added");
	rewriter.binaries = (struct binary_list){ session->machine, &rewriter.written,
						  .prepare = find_binary, .context = &rewriter };
	rewriter.encoder =
		(struct sample_encoder){ .machine = session->machine, .walker = session->walker };
	describe(&rewriter);
	rewriter.writer = writer_open(settings->output, &rewriter.written,
				      reader_layout(session->reader), error);

	bool written = rewriter.writer && write_all(&rewriter, error);

	writer_free(rewriter.writer);
	totals->jit_images = rewriter.jit_images.count;
	jit_images_free(&rewriter.jit_images);
	sleep_times_free(&rewriter.sleeps);
	totals->build_ids = rewriter.written.binaries.count - rewriter.binaries_taken_over;
	if (!binary_list_finish(&rewriter.binaries, &not_cached))
		notify(session->notices, "%s", not_cached.message);
	recording_free(&rewriter.written);
	return written;
}
