#include "runtime/v8/v8_heap.h"

#include "runtime/common/characters.h"

enum { TYPE_IN_MAP = 12, LARGEST_ARRAY = 4 << 20, MOST_MAPS = 1 << 16 };

/* The bits of a string's type. */
enum { SEQUENTIAL, CONCATENATED, EXTERNAL, SLICED, THIN = 5, FORM = 7 };
enum { IS_ONE_BYTE = 8, IS_UNCACHED = 16, FIRST_OTHER_TYPE = 128 };

enum { MOST_PIECES = 256, READ_AT_ONCE = 64 << 10 };

uint32_t v8_type_of_map(struct v8_heap *heap, uint64_t map)
{
	uint32_t known = map_get(&heap->type_by_map, map, 0);
	uint16_t type;

	if (known != MAP_ABSENT)
		return known;
	if (!v8_is_pointer(map) ||
	    !runtime_read(heap->v8, map - 1 + TYPE_IN_MAP, &type, sizeof type))
		return V8_NO_TYPE;
	if (heap->type_by_map.count == MOST_MAPS)
		map_free(&heap->type_by_map);
	return *map_slot(&heap->type_by_map, map, 0) = type;
}

static bool read_words(struct v8_heap *heap, uint64_t object, uint64_t *words, size_t count)
{
	return v8_is_pointer(object) && runtime_read(heap->v8, object - 1, words, count * V8_WORD);
}

/* One that the collector has just moved has its new address in place of its map. */
uint32_t v8_read_object(struct v8_heap *heap, uint64_t object, uint64_t *words, size_t count)
{
	if (read_words(heap, object, words, count) &&
	    (v8_is_pointer(*words) || read_words(heap, *words + 1, words, count)))
		return v8_type_of_map(heap, *words);
	memset(words, 0, count * V8_WORD);
	return V8_NO_TYPE;
}

uint64_t v8_field(struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_pointer(object) ? runtime_word(heap->v8, object - 1 + offset) : 0;
}

struct cursor v8_copy_array(struct v8_heap *heap, uint64_t array, size_t element_size,
			    struct arena *arena)
{
	uint64_t length = v8_field(heap, array, V8_WORD);
	uint64_t size = (length >> 32) * element_size;

	if ((uint32_t)length || !size || size > LARGEST_ARRAY)
		return (struct cursor){ 0 };

	void *copy = arena_allocate(arena, (size_t)size);
	bool was_read = runtime_read(heap->v8, array - 1 + V8_ARRAY_START, copy, (size_t)size);

	return cursor_over(copy, was_read ? (size_t)size : 0, false);
}

struct string_reader {
	struct v8_heap *heap;
	v8_text_taker *take;
	void *context;
	unsigned pieces_left;
};

static bool read_characters(struct string_reader *reader, uint64_t address, size_t count,
			    size_t width)
{
	uint8_t *bytes = allocate_zeroed(size_min(count, READ_AT_ONCE) + 1, width);
	bool was_read = true;

	for (size_t done = 0, some; was_read && done < count; done += some) {
		some = size_min(count - done, READ_AT_ONCE);
		was_read =
			runtime_read(reader->heap->v8, address + done * width, bytes, some * width);
		if (was_read)
			reader->take(reader->context, bytes, some, width);
	}
	free(bytes);
	return was_read;
}

/* Passes over `skipped` characters, and takes from `left` those that it gives. */
static bool read_string(struct string_reader *reader, uint64_t string, size_t *skipped,
			size_t *left)
{
	uint64_t words[4];
	uint32_t type = v8_read_object(reader->heap, string, words, COUNT_OF(words));
	size_t length = (size_t)(words[1] >> 32), from = size_min(*skipped, length);
	size_t count = size_min(length - from, *left), width = type & IS_ONE_BYTE ? 1 : 2;

	if (type >= FIRST_OTHER_TYPE || !reader->pieces_left)
		return false;
	reader->pieces_left--;
	*skipped -= from;
	*left -= count;
	if (!count)
		return true;
	switch (type & FORM) {
	case SEQUENTIAL:
		return read_characters(reader, string - 1 + V8_ARRAY_START + from * width, count,
				       width);
	case EXTERNAL:
		return !(type & IS_UNCACHED) &&
		       read_characters(reader, words[3] + from * width, count, width);
	case SLICED:
		from += (uint32_t)v8_integer(words[3]);
		return read_string(reader, words[2], &from, &count);
	case THIN:
	case CONCATENATED:
		return read_string(reader, words[2], &from, &count) &&
		       (!count || read_string(reader, words[3], &from, &count));
	default:
		return false;
	}
}

bool v8_read_string(struct v8_heap *heap, uint64_t string, size_t limit, v8_text_taker *take,
		    void *context)
{
	struct string_reader reader = { heap, take, context, MOST_PIECES };
	size_t skipped = 0;

	return read_string(&reader, string, &skipped, &limit);
}

static void add_piece(void *out, const void *characters, size_t count, size_t width)
{
	characters_add(out, characters, count, width);
}

bool v8_add_string(struct v8_heap *heap, uint64_t string, struct buffer *out)
{
	return v8_read_string(heap, string, MOST_CHARACTERS, add_piece, out);
}
