#include "runtime/hotspot/code_cache.h"

enum {
	MOST_HEAPS = 8,
	LARGEST_HEADER = 128,
	LARGEST_METHOD_HEADER = 512,
	LARGEST_METHOD = 8 << 20,
	MOST_BYTES = 64 << 20
};

/* It is cut into segments. For each, a byte of the map says how far back to go towards the first
 * segment of its block. */
struct code_heap {
	uint64_t low, high, segment_map;
	unsigned segment_bits;
};

bool code_cache_open(struct code_cache *cache)
{
	const struct vm_layout *layout = cache->layout;
	struct runtime *jvm = cache->jvm;
	uint64_t list = runtime_word(jvm, layout->code_heaps);
	uint64_t items = runtime_word(jvm, list + layout->list_items);
	uint32_t count = runtime_u32(jvm, list + layout->list_length);

	cache->heaps.count = 0;
	for (uint32_t i = 0; i < count && i < MOST_HEAPS; i++) {
		uint64_t heap = runtime_word(jvm, items + i * sizeof heap);
		uint64_t memory = heap + layout->heap_memory;

		array_push(&cache->heaps,
			   (struct code_heap){
				   runtime_word(jvm, memory + layout->space_low),
				   runtime_word(jvm, memory + layout->space_high_boundary),
				   runtime_word(jvm, heap + layout->heap_segment_map +
							     layout->space_low),
				   runtime_u32(jvm, heap + layout->heap_segment_bits) % 32 });
	}
	return cache->heaps.count;
}

static const struct code_heap *heap_at(const struct code_cache *cache, uint64_t address)
{
	array_for_each (heap, &cache->heaps)
		if (address >= heap->low && address < heap->high)
			return heap;
	return NULL;
}

bool code_cache_holds(const struct code_cache *cache, uint64_t address)
{
	return heap_at(cache, address);
}

/* Where the block starts, or 0. */
static uint64_t find_block(struct code_cache *cache, const struct code_heap *heap, uint64_t segment)
{
	enum { FREE = 0xff, MOST_READS = 256 };
	uint8_t map[512];

	for (unsigned reads = 0; reads < MOST_READS; reads++) {
		uint64_t first = segment < sizeof map ? 0 : segment + 1 - sizeof map;

		if (!runtime_read(cache->jvm, heap->segment_map + first, map,
				  (size_t)(segment + 1 - first)))
			return 0;
		while (segment >= first) {
			uint8_t back = map[segment - first];

			if (!back)
				return heap->low + (segment << heap->segment_bits);
			if (back == FREE || back > segment)
				return 0;
			segment -= back;
		}
	}
	return 0;
}

static uint64_t word_in(struct cursor header, uint64_t offset)
{
	struct cursor field = cursor_slice(header, offset, sizeof(uint64_t));

	return cursor_u64(&field);
}

/* With its sign, for adding. */
static uint64_t int_in(struct cursor header, uint64_t offset)
{
	struct cursor field = cursor_slice(header, offset, sizeof(uint32_t));

	return (uint64_t)(int64_t)(int32_t)cursor_u32(&field);
}

static struct cursor copy_part(struct code_cache *cache, struct buffer *part, uint64_t address,
			       uint64_t size)
{
	if (!size || size > LARGEST_METHOD)
		return (struct cursor){ 0 };
	cache->bytes += (size_t)size;
	if (!runtime_read(cache->jvm, address, array_extend(part, (size_t)size), (size_t)size))
		part->count = 0;
	return cursor_over(part->items, part->count, false);
}

static struct cursor between(struct cursor whole, uint64_t start, uint64_t end)
{
	return cursor_slice(whole, start, end - start);
}

static void find_tables_within(const struct vm_layout *layout, struct blob *blob, struct cursor all)
{
	uint64_t scopes = word_in(all, layout->nmethod_scopes) - blob->copy.start;
	uint64_t pcs = int_in(all, layout->nmethod_pcs);

	blob->metadata = between(all, int_in(all, layout->nmethod_metadata), scopes);
	blob->scopes = between(all, scopes, pcs);
	blob->pcs = between(all, pcs, int_in(all, layout->nmethod_dependencies));
	blob->deopt_handlers[0] = word_in(all, layout->nmethod_deopt_handler);
	blob->deopt_handlers[1] = word_in(all, layout->nmethod_deopt_mh_handler);
}

/* In 25 they are on the C heap. */
static void find_tables_outside(struct code_cache *cache, struct blob *blob, struct cursor all)
{
	const struct vm_layout *layout = cache->layout;
	uint64_t relocations = int_in(all, layout->blob_relocation_size);
	uint64_t scopes = int_in(all, layout->nmethod_scopes_offset);
	struct cursor tables =
		copy_part(cache, &blob->parts[1], word_in(all, layout->nmethod_immutable_data),
			  int_in(all, layout->nmethod_immutable_size));

	blob->metadata = copy_part(cache, &blob->parts[2],
				   word_in(all, layout->blob_mutable_data) + relocations,
				   int_in(all, layout->blob_mutable_size) - relocations);
	blob->scopes = between(tables, scopes, tables.left);
	blob->pcs = between(tables, int_in(all, layout->nmethod_pcs), scopes);
	blob->deopt_handlers[0] = blob->copy.start + int_in(all, layout->nmethod_deopt_offset);
	blob->deopt_handlers[1] = blob->copy.start + int_in(all, layout->nmethod_deopt_mh_offset);
}

static bool read_method(struct code_cache *cache, struct blob *blob)
{
	const struct vm_layout *layout = cache->layout;
	uint64_t start = blob->copy.start;
	struct cursor all = copy_part(cache, &blob->parts[0], start, blob->end - start);

	blob->copy = (struct memory_span){ start, all.at, all.left };
	blob->method = word_in(all, layout->nmethod_method);
	blob->compile_id = (uint32_t)int_in(all, layout->nmethod_compile_id);
	blob->stubs = start + int_in(all, layout->nmethod_stubs);
	blob->original_pc_offset = int_in(all, layout->nmethod_original_pc);
	blob->is_entered_midway = (int64_t)int_in(all, layout->nmethod_entry_bci) >= 0;
	if (layout->nmethod_immutable_data)
		find_tables_outside(cache, blob, all);
	else
		find_tables_within(layout, blob, all);
	return blob->method;
}

static bool read_blob(struct code_cache *cache, uint64_t block, struct blob *blob)
{
	const struct vm_layout *layout = cache->layout;
	uint8_t bytes[LARGEST_HEADER];
	uint64_t start = block + layout->block_size;

	if (!runtime_read(cache->jvm, block, bytes, sizeof bytes))
		return false;

	struct cursor all = cursor_over(bytes, sizeof bytes, false);
	struct cursor header = between(all, layout->block_size, sizeof bytes);
	uint64_t complete = int_in(header, layout->blob_frame_complete);
	int64_t words = (int64_t)int_in(header, layout->blob_frame_size);

	if (layout->blob_code_offset)
		complete = (uint64_t)(int64_t)(int16_t)complete;
	*blob = (struct blob){
		.copy.start = start,
		.end = start + int_in(header, layout->blob_size),
		.code = layout->blob_code_offset ? start + int_in(header, layout->blob_code_offset)
						 : word_in(header, layout->blob_code_begin),
		.frame_size = words > 0 ? (uint64_t)words * sizeof(uint64_t) : 0,
		.name = word_in(header, layout->blob_name),
	};
	blob->frame_complete = (int64_t)complete >= 0 ? blob->code + complete : 0;

	char name[sizeof "native nmethod"] = "";

	if (!(uint8_t)int_in(all, layout->block_is_used) ||
	    !runtime_read(cache->jvm, blob->name, name, sizeof name - 1))
		return false;
	blob->is_adapter = text_starts_with(name, "I2C/C2I");
	return !text_ends_with(name, "nmethod") || read_method(cache, blob);
}

static void free_blob(struct blob *blob)
{
	for (size_t i = 0; i < COUNT_OF(blob->parts); i++)
		array_free(&blob->parts[i]);
	free(blob);
}

/* Once the process has ended, what was read before still stands. */
static bool has_changed(struct code_cache *cache, const struct blob *blob)
{
	const struct vm_layout *layout = cache->layout;
	uint8_t bytes[LARGEST_METHOD_HEADER];
	size_t size = blob->method ? size_min((size_t)(layout->block_size + layout->nmethod_size),
					      sizeof bytes)
				   : LARGEST_HEADER;

	if (!runtime_read(cache->jvm, blob->copy.start - layout->block_size, bytes, size))
		return false;

	struct cursor all = cursor_over(bytes, size, false);
	struct cursor header = between(all, layout->block_size, size);

	return !(uint8_t)int_in(all, layout->block_is_used) ||
	       word_in(header, layout->blob_name) != blob->name ||
	       (blob->method &&
		(uint32_t)int_in(header, layout->nmethod_compile_id) != blob->compile_id);
}

static bool is_still_there(struct code_cache *cache, struct blob *blob, enum freshness freshness)
{
	const struct runtime_context *context = cache->jvm->context;

	if (blob->era &&
	    (freshness == IN_THIS_ERA ? blob->era != context->era : blob->age != context->age)) {
		blob->era = has_changed(cache, blob) ? 0 : context->era;
		blob->age = context->age;
	}
	return blob->era;
}

static bool is_at(struct code_cache *cache, uint32_t number, uint64_t address,
		  enum freshness freshness)
{
	struct blob *blob = number == MAP_ABSENT ? NULL : cache->blobs.items[number];

	return blob && address >= blob->code && address < blob->end &&
	       is_still_there(cache, blob, freshness);
}

static uint32_t look_up(struct code_cache *cache, const struct code_heap *heap, uint64_t address)
{
	uint64_t block = find_block(cache, heap, (address - heap->low) >> heap->segment_bits);
	uint32_t number = map_get(&cache->by_start, block, 0);

	if (!block || is_at(cache, number, address, IN_THIS_ERA))
		return block ? number : MAP_ABSENT;

	struct blob *blob = allocate_zeroed(1, sizeof *blob);

	if (!read_blob(cache, block, blob) || address < blob->code || address >= blob->end) {
		free_blob(blob);
		return MAP_ABSENT;
	}
	blob->era = cache->jvm->context->era;
	blob->age = cache->jvm->context->age;
	cache->bytes += sizeof *blob;
	array_push(&cache->blobs, blob);
	return *map_slot(&cache->by_start, block, 0) = (uint32_t)cache->blobs.count - 1;
}

/* All of a method's segments are noted at once, as they cannot be looked up once the process has
 * ended. */
static void note_segments(struct code_cache *cache, const struct code_heap *heap, uint32_t number,
			  uint64_t address)
{
	const struct blob *blob = cache->blobs.items[number];
	uint64_t first = blob->method ? blob->code : address;
	uint64_t last = blob->method && blob->stubs < blob->end ? blob->stubs : address;

	*map_slot(&cache->by_segment, address >> heap->segment_bits, 0) = number;
	for (uint64_t segment = first >> heap->segment_bits; segment <= last >> heap->segment_bits;
	     segment++)
		*map_slot(&cache->by_segment, segment, 0) = number;
}

const struct blob *code_cache_find(struct code_cache *cache, uint64_t address,
				   enum freshness freshness, uint32_t *number)
{
	const struct code_heap *heap = heap_at(cache, address);

	if (!heap)
		return NULL;
	*number = map_get(&cache->by_segment, address >> heap->segment_bits, 0);
	if (is_at(cache, *number, address, freshness))
		return cache->blobs.items[*number];
	if ((*number = look_up(cache, heap, address)) == MAP_ABSENT)
		return NULL;
	note_segments(cache, heap, *number, address);
	return cache->blobs.items[*number];
}

bool code_cache_is_crowded(const struct code_cache *cache)
{
	return cache->bytes > MOST_BYTES;
}

void code_cache_doubt_all(struct code_cache *cache)
{
	array_for_each (blob, &cache->blobs)
		(*blob)->age = 0;
}

void code_cache_forget(struct code_cache *cache)
{
	array_for_each (blob, &cache->blobs)
		free_blob(*blob);
	array_free(&cache->blobs);
	map_free(&cache->by_segment);
	map_free(&cache->by_start);
	cache->bytes = 0;
}

void code_cache_free(struct code_cache *cache)
{
	code_cache_forget(cache);
	array_free(&cache->heaps);
}
