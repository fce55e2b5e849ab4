#include "perfdata/simpleperf.h"

#include "base/text.h"
#include "perfdata/tracing_data.h"

enum { LARGEST_SPLIT_RECORD = 128 * 1024 * 1024 };

enum file_kind { KIND_KERNEL, KIND_MODULE, KIND_ELF };

#define OFFSET_NOT_GIVEN UINT64_MAX

/* Events that were opened after the recording began, as when a CPU came online. */
static void decode_event_ids(struct recording *recording, struct cursor body)
{
	struct cursor pairs = cursor_split(&body, cursor_u64(&body), 2 * sizeof(uint64_t));

	while (pairs.left) {
		uint64_t index = cursor_u64(&pairs), id = cursor_u64(&pairs);

		if (index < recording->events.count)
			recording_add_event_id(recording, recording->events.items[index], id);
	}
}

static void decode_whole_record(struct recording *recording, uint32_t type, struct cursor body)
{
	struct cursor after_size = body;
	struct cursor sized = cursor_split(&after_size, 1, cursor_u32(&after_size));

	if (type == RECORD_SIMPLEPERF_EVENT_IDS)
		decode_event_ids(recording, body);
	else if (type == RECORD_SIMPLEPERF_TRACING_DATA)
		tracing_data_decode(recording, sized);
	else if (type == RECORD_SIMPLEPERF_KALLSYMS && !recording->kallsyms.count)
		buffer_add(&recording->kallsyms, sized.at, sized.left);
}

void simpleperf_decode_record(struct recording *recording, struct buffer *pieces,
			      const struct record *record)
{
	if (record->type == RECORD_SIMPLEPERF_PIECE) {
		if (pieces->count < LARGEST_SPLIT_RECORD)
			buffer_add(pieces, record->body.at, record->body.left);
	} else if (record->type == RECORD_SIMPLEPERF_END_OF_PIECES) {
		struct cursor whole =
			cursor_over(pieces->items, pieces->count, record->body.swapped);
		uint32_t type = cursor_u32(&whole);

		cursor_u32(&whole); /* its size */
		decode_whole_record(recording, type, whole);
		array_free(pieces);
	} else {
		decode_whole_record(recording, record->type, record->body);
	}
}

/* simpleperf has moved each return address in a chain back into its call. */
static void note_writer(struct recording *recording)
{
	if (!recording->made_by_simpleperf)
		array_for_each (event, &recording->events)
			(*event)->resolved_chains = true;
	recording->made_by_simpleperf = true;
}

/* Lines of NAME,TYPE,CONFIG. */
static void decode_event_names(struct recording *recording, const char *lines)
{
	char *copy = copy_string(lines), *rest = copy;

	for (char *line; (line = text_next_item(&rest, "\n"));) {
		const char *name = strsep(&line, ","), *type_text = strsep(&line, ",");
		uint64_t type, config;

		if (line && text_to_u64(type_text, &type) && text_to_u64(line, &config))
			recording_name_events(recording, (uint32_t)type, config, name);
	}
	free(copy);
}

static void decode_facts(struct recording *recording, struct cursor section)
{
	while (section.left) {
		const char *key = cursor_string(&section), *value = cursor_string(&section);

		if (text_equals(key, "event_type_info")) {
			decode_event_names(recording, value);
		} else if (text_equals(key, "simpleperf_version")) {
			recording->version = recording_keep_text(recording, value);
			note_writer(recording);
		}
	}
}

struct listed_file {
	struct recording *recording;
	struct symbol_list list;
	uint64_t kind, lowest_address, offset_of_lowest;
};

static const char *keep(struct listed_file *file, struct cursor text)
{
	return arena_copy_text(&file->recording->arena, text.left ? (const char *)text.at : "",
			       text.left);
}

static struct cursor next_string(struct cursor *entry)
{
	const char *text = cursor_string(entry);

	return cursor_over(text, strlen(text), false);
}

static void add_symbol(struct listed_file *file, uint64_t start, uint64_t size, struct cursor name)
{
	if (!name.left || start + size <= start)
		return;
	range_index_add(&file->list.ranges, start, start + size, (uint32_t)file->list.names.count);
	array_push(&file->list.names, keep(file, name));
}

static void decode_plain_file(struct listed_file *file, struct cursor entry)
{
	file->list.path = keep(file, next_string(&entry));
	file->kind = cursor_u32(&entry);
	file->lowest_address = cursor_u64(&entry);
	for (uint32_t left = cursor_u32(&entry); left && !entry.overrun; left--) {
		uint64_t start = cursor_u64(&entry), size = cursor_u32(&entry);

		add_symbol(file, start, size, next_string(&entry));
	}
	file->offset_of_lowest = entry.left ? cursor_u64(&entry) : OFFSET_NOT_GIVEN;
}

/* A field of a protocol buffer. simpleperf uses only these two kinds. */
struct field {
	uint64_t tag, number;
	struct cursor bytes;
};

static struct field next_field(struct cursor *message)
{
	enum { NUMBER = 0, BYTES = 2, KIND_BITS = 3 };
	uint64_t key = cursor_uleb(message), kind = key % (1 << KIND_BITS);
	struct field field = { .tag = key >> KIND_BITS, .number = cursor_uleb(message) };

	if (kind == BYTES)
		field.bytes = cursor_split(message, 1, field.number);
	else if (kind != NUMBER)
		cursor_fail(message);
	return field;
}

/* A field that is 0 or empty is not stored. */
static struct field find_field(struct cursor message, uint64_t tag)
{
	while (message.left) {
		struct field field = next_field(&message);

		if (field.tag == tag)
			return field;
	}
	return (struct field){ 0 };
}

static void decode_protobuf_file(struct listed_file *file, struct cursor entry)
{
	enum { PATH = 1, KIND, LOWEST_ADDRESS, SYMBOL, ELF_DETAILS = 6, MODULE_DETAILS };
	enum { SYMBOL_START = 1, SYMBOL_SIZE, SYMBOL_NAME };
	enum { DETAILS_OFFSET = 1 };

	file->list.path = keep(file, find_field(entry, PATH).bytes);
	file->kind = find_field(entry, KIND).number;
	file->lowest_address = find_field(entry, LOWEST_ADDRESS).number;
	while (entry.left) {
		struct field field = next_field(&entry);

		if (field.tag == SYMBOL)
			add_symbol(file, find_field(field.bytes, SYMBOL_START).number,
				   find_field(field.bytes, SYMBOL_SIZE).number,
				   find_field(field.bytes, SYMBOL_NAME).bytes);
		else if (field.tag == ELF_DETAILS || field.tag == MODULE_DETAILS)
			file->offset_of_lowest = find_field(field.bytes, DETAILS_OFFSET).number;
	}
}

static void add_list(struct listed_file *file)
{
	bool has_offset = file->offset_of_lowest != OFFSET_NOT_GIVEN;

	if (!file->list.names.count)
		return;
	if (file->kind == KIND_ELF || file->kind == KIND_MODULE) {
		file->list.shift = file->lowest_address - (has_offset ? file->offset_of_lowest : 0);
		file->list.is_relative = file->kind == KIND_MODULE || !has_offset;
	}
	range_index_finish(&file->list.ranges);
	array_push(&file->recording->symbol_lists, file->list);
	note_writer(file->recording);
}

void simpleperf_decode_feature(struct recording *recording, uint64_t feature, struct cursor section)
{
	if (feature == FEATURE_SIMPLEPERF_FACTS) {
		decode_facts(recording, section);
		return;
	}
	while (section.left) {
		struct listed_file file = { .recording = recording };
		struct cursor entry = cursor_split(&section, 1, cursor_u32(&section));

		if (feature == FEATURE_SIMPLEPERF_SYMBOLS)
			decode_plain_file(&file, entry);
		else
			decode_protobuf_file(&file, entry);
		add_list(&file);
	}
}
