/* A tracepoint's format, and through it the fields of a sample's raw data. Neither is trusted.
 *
 *	const struct tracepoint *tracepoint = tracing_data_format_of(recording, sample->event);
 *	const struct tracepoint_field *field = tracepoint_find_field(tracepoint, "prev_pid");
 *	bool is_there = tracepoint_field_signed(field, sample->raw, 0, &pid);
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

enum field_storage {
	FIELD_IN_PLACE,
	FIELD_ELSEWHERE, /* a word that holds a length and an offset */
	FIELD_AHEAD, /* the same, but the offset counts from the end of that word */
};

struct tracepoint_field {
	const char *name, *type; /* safe to print */
	uint32_t offset, size;
	uint32_t item_size; /* less than the whole for an array */
	enum field_storage storage;
	bool is_signed, is_array, is_text, is_pointer;
	bool swapped;
};

struct tracepoint {
	const char *system, *name; /* safe to print */
	uint64_t id; /* the config of its events */
	uint32_t index; /* in its recording */
	const struct tracepoint_field *fields; /* those named common_* too */
	size_t field_count;
	const char *text; /* all of the format, as stored */
};

struct tracepoint_machine {
	bool swapped;
	uint8_t long_size; /* the kernel's: 4 or 8 */
};

/* Reads the name and the id, if `text` has them, and the fields. `text` must outlast the result. */
struct tracepoint tracepoint_parse(struct arena *arena, const char *text,
				   struct tracepoint_machine machine);

/* NULL if there is no such field. These functions all take NULL, as something that is not there. */
const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
						     const char *name);

/* All of a field's bytes. The result is overrun if they do not lie within `raw`. */
struct cursor tracepoint_field_bytes(const struct tracepoint_field *field, struct cursor raw);

/* A number, or an array's item; `index` is otherwise 0. They fail if it is not there. The second
 * extends the sign from the field's own size, whether or not the format calls it signed. */
bool tracepoint_field_unsigned(const struct tracepoint_field *field, struct cursor raw,
			       size_t index, uint64_t *value);
bool tracepoint_field_signed(const struct tracepoint_field *field, struct cursor raw, size_t index,
			     int64_t *value);

/* A printable copy in `arena`, or NULL. */
const char *tracepoint_field_text(const struct tracepoint_field *field, struct cursor raw,
				  struct arena *arena);
