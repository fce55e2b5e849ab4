/* Reads V8's objects. A pointer to one is its address plus 1, and a small integer is in the upper
 * half of a word. An object starts with its map, which has its type. */
#pragma once

#include "runtime/common/runtime.h"
#include "runtime/v8/v8_layout.h"

enum { V8_WORD = 8, V8_ARRAY_START = 16, V8_NO_TYPE = UINT16_MAX };

/* Set `v8` and `layout`, and leave the rest as zeroes. */
struct v8_heap {
	struct runtime *v8;
	const struct v8_layout *layout;
	struct map type_by_map; /* those that matter never move */
};

static inline bool v8_is_pointer(uint64_t word)
{
	return (word & 7) == 1 && word >> 56 == 0;
}

static inline int32_t v8_integer(uint64_t word)
{
	return (int32_t)(word >> 32);
}

uint32_t v8_type_of_map(struct v8_heap *heap, uint64_t map);

/* Reads an object's first words, and returns its type. */
uint32_t v8_read_object(struct v8_heap *heap, uint64_t object, uint64_t *words, size_t count);

/* 0 if it cannot be read. */
uint64_t v8_field(struct v8_heap *heap, uint64_t object, uint64_t offset);

/* The elements of an array, of 1 or 8 bytes each; none if it is not one, or is too long. */
struct cursor v8_copy_array(struct v8_heap *heap, uint64_t array, size_t element_size,
			    struct arena *arena);

/* Characters are 1 or 2 bytes wide. */
typedef void v8_text_taker(void *context, const void *characters, size_t count, size_t width);

/* Gives at most `limit` characters of a string, in pieces. Fails if it is none. */
bool v8_read_string(struct v8_heap *heap, uint64_t string, size_t limit, v8_text_taker *take,
		    void *context);

/* Appends the start of a string as UTF-8. */
bool v8_add_string(struct v8_heap *heap, uint64_t string, struct buffer *out);
