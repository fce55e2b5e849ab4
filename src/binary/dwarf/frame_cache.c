/* As stored: the number of texts, the texts, and the answers as they are in memory. */
#include "binary/dwarf/frame_cache.h"

#include "base/cache.h"
#include "base/interner.h"

/* Change it with the layout, or when the same DWARF would give other answers. */
#define FORMAT "frames 2, plumb " PLUMB_VERSION

#define NO_TEXT UINT32_MAX

enum { LEAST_DWARF_WORTH_CACHING = 256 << 10 };

/* Each is followed by its frames. */
struct answer {
	uint64_t address;
	uint32_t with_lines, count;
};

struct stored_frame {
	uint32_t name, scope, declared_file, declared_line, declared_column;
	uint32_t file, line;
};

struct frame_cache {
	struct buffer key;
	struct interner texts;
	struct buffer answers;
	struct map offset_by_address;
	bool has_grown;
};

static bool take(struct cursor *cursor, void *value, size_t size)
{
	const uint8_t *bytes = cursor_take(cursor, size);

	return bytes && memcpy(value, bytes, size);
}

static void index_answers(struct frame_cache *cache)
{
	struct cursor rest = cursor_over(cache->answers.items, cache->answers.count, false);
	struct answer answer;

	for (size_t at = 0;
	     take(&rest, &answer, sizeof answer) && answer.count <= MOST_SOURCE_FRAMES &&
	     cursor_take(&rest, answer.count * sizeof(struct stored_frame));
	     at = cache->answers.count - rest.left)
		*map_slot(&cache->offset_by_address, answer.address, answer.with_lines) =
			(uint32_t)at;
}

static void load(struct frame_cache *cache)
{
	struct buffer stored = { 0 };

	cache_load(&cache->key, &stored);

	/* One that is nearly full starts again, so that it follows what is profiled now. */
	struct cursor rest = cursor_over(
		stored.items, stored.count < LARGEST_CACHE_ENTRY / 4 * 3 ? stored.count : 0, false);

	for (uint32_t texts = cursor_u32(&rest); texts && rest.left; texts--)
		intern_text(&cache->texts, cursor_string(&rest));
	cache->answers = stored;
	cache->answers.count = rest.left;
	if (rest.left)
		memmove(stored.items, rest.at, rest.left);
	index_answers(cache);
}

struct frame_cache *frame_cache_open(const struct elf_file *file)
{
	struct elf_section section;

	if (!file || !elf_file_find_section(file, ".debug_info", &section) ||
	    section.header.sh_size < LEAST_DWARF_WORTH_CACHING)
		return NULL;

	struct frame_cache *cache = allocate_zeroed(1, sizeof *cache);

	buffer_add_text(&cache->key, FORMAT);
	buffer_add_text(&cache->key, build_id_text(&file->build_id).hex);
	/* A build id does not change when the same code is built with more or less DWARF. */
	cache_key_add_file(&cache->key, &file->status);
	load(cache);
	return cache;
}

static const char *text_of(const struct frame_cache *cache, uint32_t number)
{
	return number < cache->texts.values.count ? cache->texts.values.items[number].bytes : NULL;
}

bool frame_cache_find(const struct frame_cache *cache, uint64_t address, bool with_lines,
		      struct source_frames *found)
{
	uint32_t at = cache ? map_get(&cache->offset_by_address, address, with_lines) : MAP_ABSENT;

	if (at == MAP_ABSENT)
		return false;

	struct cursor rest =
		cursor_over(cache->answers.items + at, cache->answers.count - at, false);
	struct answer answer = { 0 };
	struct stored_frame frame;

	take(&rest, &answer, sizeof answer);
	for (found->count = 0; found->count < answer.count && take(&rest, &frame, sizeof frame);)
		found->items[found->count++] =
			(struct source_frame){ { text_of(cache, frame.name),
						 text_of(cache, frame.scope),
						 text_of(cache, frame.declared_file),
						 frame.declared_line, frame.declared_column },
					       text_of(cache, frame.file),
					       frame.line };
	return true;
}

static uint32_t number_of(struct frame_cache *cache, const char *text)
{
	return text ? intern(&cache->texts, text, strlen(text)) : NO_TEXT;
}

void frame_cache_add(struct frame_cache *cache, uint64_t address, bool with_lines,
		     const struct source_frames *found)
{
	const struct answer answer = { address, with_lines, (uint32_t)found->count };

	if (!cache || cache->answers.count > LARGEST_CACHE_ENTRY)
		return;
	*map_slot(&cache->offset_by_address, address, with_lines) = (uint32_t)cache->answers.count;
	buffer_add(&cache->answers, &answer, sizeof answer);
	for (const struct source_frame *frame = found->items; frame < found->items + found->count;
	     frame++) {
		const struct declaration *function = &frame->function;
		struct stored_frame stored = { .declared_line = function->line,
					       .declared_column = function->column,
					       .line = frame->line };

		stored.name = number_of(cache, function->name);
		stored.scope = number_of(cache, function->scope);
		stored.declared_file = number_of(cache, function->file);
		stored.file = number_of(cache, frame->file);
		buffer_add(&cache->answers, &stored, sizeof stored);
	}
	cache->has_grown = true;
}

static void store(const struct frame_cache *cache)
{
	struct buffer stored = { 0 };

	buffer_add_u32(&stored, (uint32_t)cache->texts.values.count);
	array_for_each (text, &cache->texts.values)
		buffer_add(&stored, text->bytes, text->size + 1);
	buffer_add(&stored, cache->answers.items, cache->answers.count);
	cache_store(&cache->key, &stored);
	array_free(&stored);
}

void frame_cache_close(struct frame_cache *cache)
{
	if (!cache)
		return;
	if (cache->has_grown)
		store(cache);
	array_free(&cache->key);
	interner_free(&cache->texts);
	array_free(&cache->answers);
	map_free(&cache->offset_by_address);
	free(cache);
}
