#include "views/tracepoint/tracepoint_plain.h"

#include "base/text.h"

#include <inttypes.h>

static bool add_number(struct buffer *out, const struct tracepoint_field *field, struct cursor raw,
		       size_t index, const char *before)
{
	uint64_t bits;
	int64_t number;

	if (!tracepoint_field_unsigned(field, raw, index, &bits))
		return false;
	if (field->is_pointer || (field->is_array && !field->is_signed))
		buffer_format(out, "%s0x%" PRIx64, before, bits);
	else if (field->is_signed && tracepoint_field_signed(field, raw, index, &number))
		buffer_format(out, "%s%" PRId64, before, number);
	else
		buffer_format(out, "%s%" PRIu64, before, bits);
	return true;
}

static void add_value(struct buffer *out, const struct tracepoint_field *field, struct cursor raw,
		      size_t end, const char *quote)
{
	struct arena arena = { 0 };

	if (tracepoint_field_bytes(field, raw).overrun) {
		buffer_add_text(out, "?");
	} else if (field->is_text) {
		buffer_format(out, "%s%s%s", quote, tracepoint_field_text(field, raw, &arena),
			      quote);
	} else if (field->is_array) {
		buffer_add_text(out, "[");
		for (size_t i = 0;
		     out->count < end && add_number(out, field, raw, i, i ? "," : "");)
			i++;
		buffer_add_text(out, "]");
	} else {
		add_number(out, field, raw, 0, "");
	}
	arena_free(&arena);
}

struct punctuation {
	const char *between_fields, *after_name, *quote;
	bool is_terse;
};

/* As in perf's trace, where the event's name stands for the call's number. */
static bool goes_without_saying(const struct tracepoint_field *field, struct cursor raw)
{
	uint64_t value;

	return text_equals(field->name, "__syscall_nr") ||
	       (!field->is_array && !field->is_text &&
		tracepoint_field_unsigned(field, raw, 0, &value) && !value);
}

static void add_fields(struct buffer *out, const struct tracepoint *tracepoint, struct cursor raw,
		       struct punctuation marks)
{
	size_t start = out->count, end = start + LONGEST_TRACEPOINT_TEXT;

	for (size_t i = 0; i < tracepoint->field_count && out->count < end; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];

		if (text_starts_with(field->name, "common_") ||
		    (marks.is_terse && goes_without_saying(field, raw)))
			continue;
		buffer_format(out, "%s%s%s", out->count > start ? marks.between_fields : "",
			      field->name, marks.after_name);
		add_value(out, field, raw, end, marks.quote);
	}
	if (out->count >= end)
		buffer_add_text(out, "...");
}

void tracepoint_plain_add(struct buffer *out, const struct tracepoint *tracepoint,
			  struct cursor raw)
{
	add_fields(out, tracepoint, raw, (struct punctuation){ " ", "=", "", false });
}

void tracepoint_plain_add_as_arguments(struct buffer *out, const struct tracepoint *tracepoint,
				       struct cursor raw)
{
	add_fields(out, tracepoint, raw, (struct punctuation){ ", ", ": ", "\"", true });
}

void tracepoint_plain_add_value(struct buffer *out, const struct tracepoint_field *field,
				struct cursor raw)
{
	add_value(out, field, raw, out->count + LONGEST_TRACEPOINT_TEXT, "");
}
