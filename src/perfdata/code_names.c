#include "perfdata/code_names.h"

#include "perfdata/record.h"

enum { IS_LATE = 1, LONGEST_NAME = 4096 };

static void encode_entry(struct buffer *out, const struct code_name *name, bool is_late)
{
	size_t length = strnlen(name->name, LONGEST_NAME);

	buffer_add_words(out, (uint64_t[]){ name->since, name->start, name->size }, 3);
	buffer_add_u32(out, (uint32_t)name->pid);
	buffer_add_u32(out, is_late ? IS_LATE : 0);
	buffer_add(out, name->name, length);
	buffer_fill(out, 0, sizeof(uint64_t) - length % sizeof(uint64_t));
}

void code_name_encode(struct recording *recording, struct buffer *out, const struct code_name *name,
		      bool is_late)
{
	size_t start = record_begin_update(out, recording->events.items[0], EVENT_UPDATE_CODE_NAME);

	encode_entry(out, name, is_late);
	record_end(out, start);
	if (is_late)
		encode_entry(&recording->late_code_names, name, true);
}

static void decode_entry(struct recording *recording, struct cursor *entry, bool takes_late)
{
	struct code_name name = { .since = cursor_u64(entry) };

	name.start = cursor_u64(entry);
	name.size = cursor_u64(entry);
	name.pid = (int32_t)cursor_u32(entry);

	bool is_late = cursor_u32(entry) & IS_LATE;
	const char *text = cursor_string(entry);

	cursor_take(entry, -(strlen(text) + 1) % sizeof(uint64_t));
	if (entry->overrun || (is_late && !takes_late))
		return;
	name.name = arena_copy_string(&recording->arena, text);
	array_push(&recording->code_names, name);
}

void code_name_decode_record(struct recording *recording, struct cursor *body)
{
	decode_entry(recording, body,
		     !recording_stored_feature(recording, FEATURE_LATE_CODE_NAMES));
}

void code_names_decode_feature(struct recording *recording, struct cursor section)
{
	while (section.left)
		decode_entry(recording, &section, true);
}
