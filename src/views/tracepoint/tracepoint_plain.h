/* A tracepoint's fields as NAME=VALUE, for when its own layout cannot be used. */
#pragma once

#include "base/buffer.h"
#include "perfdata/tracepoint.h"

enum { LONGEST_TRACEPOINT_TEXT = 16 * 1024 };

/* A field that is not within `raw` has the value "?". */
void tracepoint_plain_add(struct buffer *out, const struct tracepoint *tracepoint,
			  struct cursor raw);
void tracepoint_plain_add_value(struct buffer *out, const struct tracepoint_field *field,
				struct cursor raw);
/* The same in the manner of a system call's arguments, which leaves out those that are 0. */
void tracepoint_plain_add_as_arguments(struct buffer *out, const struct tracepoint *tracepoint,
				       struct cursor raw);
