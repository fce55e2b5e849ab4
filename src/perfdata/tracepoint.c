#include "perfdata/tracepoint.h"

#include "base/array.h"
#include "base/text.h"

/* Far more than any kernel has. It bounds the work for one sample. */
enum { MOST_FIELDS = 1024 };

static bool number_after(const char *text, const char *label, uint32_t *number)
{
	const char *at = strstr(text, label);
	unsigned long long value = at ? strtoull(at + strlen(label), NULL, 10) : 0;

	*number = (uint32_t)value;
	return at && value <= UINT32_MAX;
}

static bool is_number_size(uint32_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* For an array whose length the format does not give. */
static uint32_t size_of_type(const char *type, uint8_t long_size)
{
	if (strchr(type, '*'))
		return long_size;
	if (strstr(type, "64") || strstr(type, "long long"))
		return 8;
	if (strstr(type, "long"))
		return long_size;
	if (strstr(type, "16") || strstr(type, "short"))
		return 2;
	return strstr(type, "32") || (strstr(type, "int") && !strstr(type, "int8")) ? 4 : 1;
}

/* "field:char comm[16]; offset:8; size:16; signed:0;" or "field:__data_loc char[] name; ..." */
static bool parse_field(struct arena *arena, char *line, struct tracepoint_machine machine,
			struct tracepoint_field *field)
{
	char *type = text_next_item(&line, ";");
	uint32_t is_signed, length = 0;

	*field = (struct tracepoint_field){ .swapped = machine.swapped };
	if (!type || !line || !number_after(line, "offset:", &field->offset) ||
	    !number_after(line, "size:", &field->size))
		return false;
	field->is_signed = number_after(line, "signed:", &is_signed) && is_signed;
	field->storage = text_starts_with(type, "__data_loc")  ? FIELD_ELSEWHERE
			 : text_starts_with(type, "__rel_loc") ? FIELD_AHEAD
							       : FIELD_IN_PLACE;
	field->is_array = strchr(type, '[') || field->storage != FIELD_IN_PLACE || !field->size;
	if (text_ends_with(type, "]") && number_after(type, "[", &length))
		*strchr(type, '[') = '\0';

	char *space = strrchr(type, ' ');

	if (!space)
		return false;
	*space = '\0';
	field->name = text_printable(arena, arena_copy_string(arena, space + 1));
	field->type = text_printable(arena, arena_copy_string(arena, type));
	field->is_pointer = strchr(type, '*');
	field->item_size = field->is_array ? size_of_type(type, machine.long_size) : field->size;
	if (length && field->size % length == 0 && is_number_size(field->size / length))
		field->item_size = field->size / length;
	field->is_text = field->is_array && field->item_size == 1 && strstr(type, "char") &&
			 !strstr(type, "unsigned");
	if (!is_number_size(field->item_size)) { /* a structure */
		field->is_array = true;
		field->item_size = 1;
	}
	return true;
}

struct tracepoint tracepoint_parse(struct arena *arena, const char *text,
				   struct tracepoint_machine machine)
{
	struct tracepoint tracepoint = { .text = text };
	ARRAY(struct tracepoint_field) fields = { 0 };
	char *copy = copy_string(text), *rest = copy;
	struct tracepoint_field field;

	for (char *line; (line = text_next_item(&rest, "\n"));) {
		if (text_starts_with(line, "print fmt:") || fields.count == MOST_FIELDS)
			break;
		if (text_starts_with(line, "name: "))
			tracepoint.name = text_printable(
				arena, arena_format(arena, "%.127s", line + strlen("name: ")));
		else if (text_starts_with(line, "ID: "))
			tracepoint.id = strtoull(line + strlen("ID: "), NULL, 10);
		else if (text_starts_with(line, "field:") &&
			 parse_field(arena, line + strlen("field:"), machine, &field))
			array_push(&fields, field);
	}
	tracepoint.field_count = fields.count;
	if (fields.count)
		tracepoint.fields = arena_copy(arena, fields.items, fields.count * sizeof field);
	array_free(&fields);
	free(copy);
	return tracepoint;
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
						     const char *name)
{
	for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++)
		if (text_equals(tracepoint->fields[i].name, name))
			return &tracepoint->fields[i];
	return NULL;
}

struct cursor tracepoint_field_bytes(const struct tracepoint_field *field, struct cursor raw)
{
	if (!field || field->offset > raw.left)
		return (struct cursor){ .overrun = true };
	raw.swapped = field->swapped;

	/* One without a size takes up the rest. */
	struct cursor bytes = cursor_slice(raw, field->offset,
					   field->size ? field->size : raw.left - field->offset);

	if (field->storage == FIELD_IN_PLACE)
		return bytes;

	uint32_t place = cursor_u32(&bytes);
	uint64_t base = field->storage == FIELD_AHEAD ? (uint64_t)field->offset + field->size : 0;

	return bytes.overrun ? bytes : cursor_slice(raw, base + (place & 0xffff), place >> 16);
}

bool tracepoint_field_unsigned(const struct tracepoint_field *field, struct cursor raw,
			       size_t index, uint64_t *value)
{
	struct cursor bytes = tracepoint_field_bytes(field, raw);
	uint32_t size = field ? field->item_size : 1;

	cursor_split(&bytes, index, size);
	*value = size == 1   ? cursor_u8(&bytes)
		 : size == 2 ? cursor_u16(&bytes)
			     : cursor_word(&bytes, size);
	return !bytes.overrun;
}

bool tracepoint_field_signed(const struct tracepoint_field *field, struct cursor raw, size_t index,
			     int64_t *value)
{
	uint64_t bits;
	bool is_there = tracepoint_field_unsigned(field, raw, index, &bits);
	uint64_t sign = is_there ? UINT64_C(1) << (8 * field->item_size - 1) : 0;

	*value = (int64_t)((bits ^ sign) - sign);
	return is_there;
}

const char *tracepoint_field_text(const struct tracepoint_field *field, struct cursor raw,
				  struct arena *arena)
{
	struct cursor bytes = tracepoint_field_bytes(field, raw);
	const char *text = (const char *)bytes.at;

	if (bytes.overrun)
		return NULL;
	return text_printable(arena, arena_copy_text(arena, text, strnlen(text, bytes.left)));
}
