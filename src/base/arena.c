#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 128, LARGEST_BLOCK = 1024 * 1024 };

struct arena_block {
	struct arena_block *older;
	alignas(ALIGNMENT) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
	size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (!arena->newest || size > arena->size - arena->used) {
		size_t doubled = size_min(size_max(arena->size * 2, SMALLEST_BLOCK), LARGEST_BLOCK);
		size_t block_size = size_max(size, doubled);
		struct arena_block *block = reallocate(NULL, 1, sizeof *block + block_size);

		block->older = arena->newest;
		*arena = (struct arena){ .newest = block, .size = block_size };
	}
	arena->used += size;
	return arena->newest->bytes + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_allocate(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_allocate(arena, length + 1);

	if (length)
		memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_copy_string(struct arena *arena, const char *text)
{
	return arena_copy_text(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
	va_end(arguments);

	char *text = arena_allocate(arena, size);

	va_start(arguments, format);
	vsnprintf(text, size, format, arguments);
	va_end(arguments);
	return text;
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
