/* Pieces of JSON, for documents too large to be built as objects first. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Fails if this build has no JSON. */
bool json_is_available(struct error *error);

/* `text` is safe to print. So is the result inside an HTML script element. */
void json_add_text(struct buffer *out, const char *text);

/* A comma, unless a list has just begun. */
static inline void json_separate(struct buffer *out)
{
	if (*array_last(out) != '[')
		buffer_add_text(out, ",");
}

static inline void json_add_item(struct buffer *out, uint64_t number)
{
	json_separate(out);
	buffer_add_decimal(out, number, 0);
}
