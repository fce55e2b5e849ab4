/* Names as runtimes keep them. */
#pragma once

#include "base/buffer.h"

enum { MOST_CHARACTERS = 1024 };

/* Appends as UTF-8 that many of Latin-1, UTF-16 or UTF-32, which are 1, 2 or 4 bytes wide. */
void characters_add(struct buffer *out, const void *characters, size_t count, size_t width);
