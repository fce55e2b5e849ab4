/* Many small allocations that never move and are freed together. All zeroes is an empty arena. */
#pragma once

#include "base/memory.h"

struct arena {
	struct arena_block *newest;
	size_t used, size;
};

/* Aligned for any of plumb's types, and not initialised. */
NEVER_NULL void *arena_allocate(struct arena *arena, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Copies `length` bytes and adds a NUL. */
NEVER_NULL char *arena_copy_text(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_copy_string(struct arena *arena, const char *text);
NEVER_NULL char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(struct arena *arena);
