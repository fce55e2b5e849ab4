#include "perfdata/metadata.h"

#include "perfdata/attr.h"
#include "perfdata/features.h"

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

static bool decode_event_update(struct recording *recording, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct event *event = recording_find_event(recording, cursor_u64(&body));

	if (event && kind == EVENT_UPDATE_NAME) {
		recording_name_event(event, recording_keep_text(recording, cursor_string(&body)));
	} else if (event && kind == EVENT_UPDATE_PLUMB) {
		event->resolved_chains = cursor_u64(&body) & PLUMB_RESOLVED_CHAINS;
		recording->made_by_plumb = true;

		const char *arch = cursor_string(&body);

		if (!recording->arch && *arch)
			recording->arch = recording_keep_text(recording, arch);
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

		return feature_decode(recording, feature, body);
	}
	default:
		return true;
	}
}

void metadata_encode_pipe_header(const struct recording *recording, struct buffer *out)
{
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;
		size_t start = record_begin(out, RECORD_ATTR, 0);

		buffer_add(out, &event->attr, sizeof event->attr);
		buffer_add(out, event->ids.items, event->ids.count * sizeof(uint64_t));
		record_end(out, start);
	}
	for (unsigned feature = 0; feature <= FEATURE_END_OF_PIPE_HEADER; feature++) {
		size_t start = record_begin(out, RECORD_FEATURE, 0);

		buffer_add_u64(out, feature);

		bool wanted = feature_encode(recording, feature, out) ||
			      feature == FEATURE_END_OF_PIPE_HEADER;

		/* A command line can be longer than a record. */
		if (wanted && out->count - start <= RECORD_MAX_SIZE)
			record_end(out, start);
		else
			out->count = start;
	}
}

static size_t begin_update(struct buffer *out, const struct event *event, uint64_t kind)
{
	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

	buffer_add_u64(out, kind);
	buffer_add_u64(out, event->ids.items[0]);
	return start;
}

void metadata_encode_event_notes(const struct recording *recording, struct buffer *out)
{
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;
		size_t start = begin_update(out, event, EVENT_UPDATE_NAME);

		buffer_add_padded(out, event->name, 8);
		record_end(out, start);

		start = begin_update(out, event, EVENT_UPDATE_PLUMB);
		buffer_add_u64(out, event->resolved_chains ? PLUMB_RESOLVED_CHAINS : 0);
		buffer_add_padded(out, recording->arch ? recording->arch : "", 8);
		record_end(out, start);
	}
}
