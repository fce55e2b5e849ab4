#pragma once

#include "base/buffer.h"

/* In a folded stack, a semicolon ends a frame. */
static inline void folded_add_name(struct buffer *out, const char *name)
{
	for (; *name; name++)
		array_push(out, *name == ';' ? ':' : (uint8_t)*name);
}
