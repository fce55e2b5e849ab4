#pragma once

#include "base/buffer.h"

/* Appends a function's name in at most `room` columns. It gives up the arguments of templates from
 * the inside out, then outer scopes, and last its end. */
void short_name_add(struct buffer *out, const char *name, size_t room);
