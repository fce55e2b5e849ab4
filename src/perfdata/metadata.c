#include "perfdata/metadata.h"

#include "perfdata/attr.h"
#include "perfdata/code_names.h"
#include "perfdata/features.h"
#include "perfdata/language_frames.h"

enum {
	LARGEST_PIECE = 32 * 1024,
	LARGEST_EARLY_FEATURE = 64 * 1024 * 1024,
	MOST_IDS_IN_A_RECORD =
		(RECORD_MAX_SIZE - RECORD_HEADER_SIZE - sizeof(struct perf_event_attr)) / 8,
};

static bool decode_attr(struct recording *recording, struct cursor body)
{
	struct cursor size_field = cursor_slice(body, offsetof(struct perf_event_attr, size), 4);
	uint32_t size = cursor_u32(&size_field);
	struct cursor stored = cursor_split(&body, 1, size_max(size, PERF_ATTR_SIZE_VER0));

	if (stored.overrun || recording->events.count == MOST_EVENTS)
		return false;

	struct perf_event_attr attr = attr_decode(stored);
	struct event *event = recording_add_event(recording, &attr);

	while (body.left >= sizeof(uint64_t))
		recording_add_event_id(recording, event, cursor_u64(&body));
	return true;
}

/* How perf 3.x names an event in a pipe. */
static bool decode_event_type(struct recording *recording, struct cursor body)
{
	uint64_t config = cursor_u64(&body);

	recording_name_events(recording, PERF_TYPE_TRACEPOINT, config, cursor_string(&body));
	return true;
}

/* A file that was finished has had the same features read from its end. */
static void decode_early_piece(struct recording *recording, struct cursor body)
{
	struct buffer *whole = &recording->early_feature;
	uint32_t feature = cursor_u32(&body), size = cursor_u32(&body), offset = cursor_u32(&body);
	struct cursor piece = cursor_split(&body, 1, cursor_u32(&body));
	bool is_wanted = feature == FEATURE_GROUPS ||
			 (feature == FEATURE_TRACING_DATA && !recording->tracing.formats.count);

	if (!offset)
		whole->count = 0;
	if (!is_wanted || offset != whole->count || offset >= size || size > LARGEST_EARLY_FEATURE)
		return;
	buffer_add(whole, piece.at, piece.left);
	if (whole->count == size)
		feature_decode_and_keep(recording, feature,
					cursor_over(whole->items, size, body.swapped));
}

static void decode_mark(struct recording *recording, struct event *event, struct cursor *body)
{
	uint64_t flags = cursor_u64(body);
	const char *arch = cursor_string(body);

	event->resolved_chains = flags & PLUMB_RESOLVED_CHAINS;
	event->has_stop_reasons = flags & PLUMB_STOP_REASONS;
	event->has_whole_syscalls = flags & PLUMB_WHOLE_SYSCALLS;
	recording->made_by_plumb = !(flags & PLUMB_REWRITTEN);
	if (!recording->arch && *arch)
		recording->arch = recording_keep_text(recording, arch);
}

static void decode_open_file(struct recording *recording, struct cursor *body)
{
	struct open_file file = { .time = cursor_u64(body) };

	file.pid = (int32_t)cursor_u32(body);
	file.fd = (int32_t)cursor_u32(body);
	file.closes_on_exec = cursor_u64(body) & 1;

	const char *path = cursor_string(body);

	file.path = arena_copy_string(&recording->arena, path);
	array_push(&recording->open_files, file);
}

static void decode_command(struct recording *recording, struct cursor *body)
{
	struct process_command command = { .time = cursor_u64(body) };

	command.pid = (int32_t)cursor_u32(body);
	cursor_u32(body);
	command.text = recording_keep_text(recording, cursor_string(body));
	array_push(&recording->commands, command);
}

static bool decode_event_update(struct recording *recording, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct event *event = recording_find_event(recording, cursor_u64(&body));

	if (event && kind == EVENT_UPDATE_NAME) {
		recording_name_event(event, recording_keep_text(recording, cursor_string(&body)));
	} else if (event && kind == EVENT_UPDATE_UNIT) {
		event->unit = recording_keep_text(recording, cursor_string(&body));
	} else if (event && kind == EVENT_UPDATE_SCALE) {
		memcpy(&event->scale, &(uint64_t){ cursor_u64(&body) }, sizeof event->scale);
	} else if (kind == EVENT_UPDATE_FEATURE) {
		decode_early_piece(recording, body);
	} else if (event && kind == EVENT_UPDATE_PLUMB) {
		decode_mark(recording, event, &body);
	} else if (kind == EVENT_UPDATE_DESCRIPTOR) {
		decode_open_file(recording, &body);
	} else if (kind == EVENT_UPDATE_COMMAND) {
		decode_command(recording, &body);
	} else if (kind == EVENT_UPDATE_LATE_TICKS) {
		recording->late_ticks += cursor_u64(&body);
	} else if (kind == EVENT_UPDATE_CODE_NAME) {
		code_name_decode_record(recording, &body);
	} else {
		language_frames_decode_update(recording, kind, &body);
	}
	return !body.overrun;
}

bool metadata_decode(struct recording *recording, const struct record *record)
{
	struct cursor body = record->body;

	switch (record->type) {
	case RECORD_ATTR:
		return decode_attr(recording, body);
	case RECORD_EVENT_TYPE:
		return decode_event_type(recording, body);
	case RECORD_EVENT_UPDATE:
		return decode_event_update(recording, body);
	case RECORD_BUILD_ID:
		return feature_decode_build_id(recording, record->misc, body);
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&body);

		return feature_decode_and_keep(recording, feature, body);
	}
	default:
		return true;
	}
}

bool metadata_is_rewritten(const struct record *record)
{
	struct cursor body = record->body;
	uint64_t kind = cursor_u64(&body);

	switch (record->type) {
	case RECORD_ATTR:
	case RECORD_EVENT_TYPE:
	case RECORD_TRACING_DATA:
	case RECORD_BUILD_ID:
	case RECORD_FINISHED_ROUND:
	case RECORD_FEATURE:
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return true;
	case RECORD_EVENT_UPDATE:
		return kind == EVENT_UPDATE_NAME || kind == EVENT_UPDATE_PLUMB ||
		       kind == EVENT_UPDATE_FEATURE;
	default:
		return false;
	}
}

bool metadata_fits_a_pipe(const struct recording *recording)
{
	array_for_each (event, &recording->events)
		if ((*event)->ids.count > MOST_IDS_IN_A_RECORD)
			return false;
	return true;
}

/* It follows its record, as it may not fit in one. */
static void encode_tracing_data(const struct recording *recording, struct buffer *out)
{
	struct buffer data = { 0 };

	if (feature_encode(recording, FEATURE_TRACING_DATA, &data)) {
		size_t start = record_begin(out, RECORD_TRACING_DATA, 0);

		buffer_fill(&data, 0, -data.count % sizeof(uint64_t));
		buffer_add_u32(out, (uint32_t)data.count);
		record_end(out, start);
		buffer_add(out, data.items, data.count);
	}
	array_free(&data);
}

void metadata_encode_pipe_header(const struct recording *recording, struct buffer *out)
{
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;
		size_t start = record_begin(out, RECORD_ATTR, 0);

		attr_encode(out, &event->attr);
		buffer_add_words(out, event->ids.items, event->ids.count);
		record_end(out, start);
	}
	/* perf ends these with the number after its own last one. Any such end is a feature to a
	 * later perf, or an error to an earlier one, and all do without it. */
	for (unsigned feature = FEATURE_BUILD_ID + 1; feature < FEATURE_FIRST_AFTER_PERF_6;
	     feature++) {
		/* In a pipe, perf reads past the end of one that lists no dies, and then gives up.
		 */
		if (feature == FEATURE_CPU_TOPOLOGY && !recording->topology.dies.count)
			continue;

		size_t start = record_begin(out, RECORD_FEATURE, 0);

		buffer_add_u64(out, feature);

		bool wanted = feature_encode(recording, feature, out);

		/* A command line can be longer than a record. */
		if (wanted && out->count - start <= RECORD_MAX_SIZE)
			record_end(out, start);
		else
			out->count = start;
	}
	encode_tracing_data(recording, out);
	array_for_each (binary, &recording->binaries)
		feature_encode_build_id(out, RECORD_BUILD_ID, binary);
	buffer_add(out, recording->guest_build_ids.items, recording->guest_build_ids.count);
}

/* What was read may be longer than a record, once it has been made printable. */
static void add_name(struct buffer *out, const char *name)
{
	buffer_add(out, name, strnlen(name, LARGEST_PIECE));
	buffer_fill(out, 0, 1);
}

void metadata_encode_event_notes(const struct recording *recording, struct buffer *out)
{
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;
		size_t start = record_begin_update(out, event, EVENT_UPDATE_NAME);

		add_name(out, event->name);
		record_end(out, start);

		start = record_begin_update(out, event, EVENT_UPDATE_PLUMB);
		buffer_add_u64(out, (event->resolved_chains ? PLUMB_RESOLVED_CHAINS : 0) |
					    (event->has_stop_reasons ? PLUMB_STOP_REASONS : 0) |
					    (event->has_whole_syscalls ? PLUMB_WHOLE_SYSCALLS : 0) |
					    (recording->made_by_plumb ? 0 : PLUMB_REWRITTEN));
		add_name(out, recording->arch ? recording->arch : "");
		record_end(out, start);
	}
}

static void encode_early_feature(const struct recording *recording, enum feature feature,
				 struct buffer *out)
{
	struct buffer whole = { .swapped = out->swapped };

	feature_encode(recording, feature, &whole);
	for (size_t offset = 0; offset < whole.count; offset += LARGEST_PIECE) {
		size_t start =
			record_begin_update(out, recording->events.items[0], EVENT_UPDATE_FEATURE);
		size_t size = size_min(whole.count - offset, LARGEST_PIECE);
		const uint32_t fields[] = { feature, (uint32_t)whole.count, (uint32_t)offset,
					    (uint32_t)size };

		for (size_t i = 0; i < COUNT_OF(fields); i++)
			buffer_add_u32(out, fields[i]);
		buffer_add(out, whole.items + offset, size);
		buffer_fill(out, 0, -size % sizeof(uint64_t));
		record_end(out, start);
	}
	array_free(&whole);
}

void metadata_encode_early_features(const struct recording *recording, struct buffer *out)
{
	encode_early_feature(recording, FEATURE_TRACING_DATA, out);
	encode_early_feature(recording, FEATURE_GROUPS, out);
}

void metadata_encode_open_file(const struct recording *recording, struct buffer *out,
			       const struct open_file *file)
{
	size_t start =
		record_begin_update(out, recording->events.items[0], EVENT_UPDATE_DESCRIPTOR);

	buffer_add_u64(out, file->time);
	buffer_add_u32(out, (uint32_t)file->pid);
	buffer_add_u32(out, (uint32_t)file->fd);
	buffer_add_u64(out, file->closes_on_exec);
	add_name(out, file->path);
	record_end(out, start);
}

void metadata_encode_command(const struct recording *recording, struct buffer *out,
			     const struct process_command *command)
{
	size_t start = record_begin_update(out, recording->events.items[0], EVENT_UPDATE_COMMAND);

	buffer_add_u64(out, command->time);
	buffer_add_u32(out, (uint32_t)command->pid);
	buffer_add_u32(out, 0);
	add_name(out, command->text);
	record_end(out, start);
}

void metadata_encode_late_ticks(const struct recording *recording, struct buffer *out,
				uint64_t count)
{
	size_t start =
		record_begin_update(out, recording->events.items[0], EVENT_UPDATE_LATE_TICKS);

	buffer_add_u64(out, count);
	record_end(out, start);
}
