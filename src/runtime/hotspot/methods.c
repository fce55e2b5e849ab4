#include "runtime/hotspot/methods.h"

#include "runtime/common/characters.h"
#include "runtime/hotspot/packed.h"

enum {
	HAS_LINES = 1,
	LARGEST_HEADER = 128,
	LONGEST_LINE_TABLE = 1 << 16,
	LONGEST_COUNTERS = 1 << 20,
	MOST_METHODS = 1 << 18,
	/* Where unloading is not counted. */
	BATCHES_TO_TRUST = 4,
};

struct java_class {
	const char *name, *file;
};

void methods_free(struct methods *methods)
{
	map_free(&methods->by_address);
	map_free(&methods->class_by_pool);
	array_free(&methods->all);
	array_free(&methods->classes);
	arena_free(&methods->arena);
	methods->batches = 0;
}

/* The counters are those of hsperfdata files, whose layout jstat relies on. */
static uint64_t find_counter(struct methods *methods, const char *name)
{
	enum { USED_AT = 8, FIRST_ENTRY_AT = 24, DATA_AT = 16 };
	uint64_t start = runtime_word(methods->jvm, methods->layout->counters), found = 0;
	uint32_t size = start ? runtime_u32(methods->jvm, start + USED_AT) : 0;
	struct buffer bytes = { 0 };

	size = size < LONGEST_COUNTERS ? size : 0;
	if (!size || !runtime_read(methods->jvm, start, array_extend(&bytes, size), size))
		size = 0;

	struct cursor all = cursor_over(bytes.items, size, false);
	struct cursor first = cursor_slice(all, FIRST_ENTRY_AT, sizeof(uint32_t));

	for (uint64_t at = cursor_u32(&first), length = 1; at < size && length && !found;
	     at += length) {
		struct cursor entry = cursor_slice(all, at, size - at), text = entry;
		struct cursor data = cursor_slice(entry, DATA_AT, sizeof(uint32_t));

		length = cursor_u32(&entry);
		cursor_take(&text, cursor_u32(&entry));
		if (text_equals(cursor_string(&text), name))
			found = start + at + cursor_u32(&data);
	}
	array_free(&bytes);
	return found;
}

bool methods_catch_up(struct methods *methods)
{
	uint64_t unloaded = methods->unloaded;

	if (!methods->batches++ && !methods->unloaded_counter)
		methods->unloaded_counter = find_counter(methods, "java.cls.unloadedClasses");
	if (methods->unloaded_counter)
		runtime_read(methods->jvm, methods->unloaded_counter, &unloaded, sizeof unloaded);

	/* Once the process has ended, what was read before still stands. */
	bool is_in_doubt = methods->unloaded_counter ? unloaded != methods->unloaded
						     : methods->batches > BATCHES_TO_TRUST &&
							       !methods->jvm->has_ended;

	methods->unloaded = unloaded;
	if (!is_in_doubt && methods->all.count < MOST_METHODS)
		return false;
	methods_free(methods);
	return true;
}

/* Java's UTF-8 has a character over 16 bits as two surrogates, and NUL as two bytes. */
static void add_java_text(struct buffer *out, struct cursor text)
{
	uint16_t units[MOST_CHARACTERS];
	size_t count = 0;

	while (text.left && count < COUNT_OF(units)) {
		unsigned unit = cursor_u8(&text);
		unsigned following = unit < 0xc0 ? 0 : unit < 0xe0 ? 1 : 2;

		unit &= following ? 0x3fU >> following : 0xffU;
		while (following--)
			unit = unit << 6 | (cursor_u8(&text) & 0x3fU);
		units[count++] = (uint16_t)unit;
	}
	characters_add(out, units, count, sizeof *units);
}

/* Appends the text of the Symbol that the word at `pointer` points to. */
static bool add_symbol(struct methods *methods, uint64_t pointer, struct buffer *out)
{
	enum { USUAL_SIZE = 128 };
	const struct vm_layout *layout = methods->layout;
	uint64_t symbol = runtime_word(methods->jvm, pointer);
	uint8_t bytes[MOST_CHARACTERS];
	size_t known = runtime_read(methods->jvm, symbol, bytes, USUAL_SIZE)	  ? USUAL_SIZE
		       : runtime_read(methods->jvm, symbol, bytes, sizeof symbol) ? sizeof symbol
										  : 0;
	struct cursor length =
		cursor_slice(cursor_over(bytes, known, false), layout->symbol_length, 2);
	size_t size = size_min((size_t)layout->symbol_body + cursor_u16(&length), sizeof bytes);

	if (size <= layout->symbol_body ||
	    (size > known && !runtime_read(methods->jvm, symbol, bytes, size)))
		return false;
	add_java_text(out, cursor_over(bytes + layout->symbol_body,
				       size - (size_t)layout->symbol_body, false));
	return true;
}

static uint64_t pool_entry(const struct methods *methods, uint64_t pool, uint16_t index)
{
	return pool + methods->layout->pool_size + index * sizeof(uint64_t);
}

/* A hidden class's name ends with its address, which would differ in the next run. */
static const char *java_name(struct arena *arena, const char *stored)
{
	const char *address = strstr(stored, "+0x");
	char *name = arena_copy_text(arena, stored,
				     address ? (size_t)(address - stored) : strlen(stored));

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return name;
}

/* The file is in its package's folder. */
static struct java_class read_class(struct methods *methods, uint64_t pool)
{
	const struct vm_layout *layout = methods->layout;
	uint64_t holder = runtime_word(methods->jvm, pool + layout->pool_holder);
	uint16_t file_index = (uint16_t)runtime_u32(methods->jvm, pool + layout->pool_source_file);
	struct java_class class = { .file = "" };
	struct buffer text = { 0 };

	if (holder && add_symbol(methods, holder + layout->class_name, &text)) {
		const char *stored = buffer_text(&text);

		class.name = java_name(&methods->arena, stored);
		text.count = (size_t)(text_base_name(stored) - stored);
		if (file_index && add_symbol(methods, pool_entry(methods, pool, file_index), &text))
			class.file = arena_copy_string(&methods->arena, buffer_text(&text));
	}
	array_free(&text);
	return class;
}

static struct java_class class_of(struct methods *methods, uint64_t pool)
{
	uint32_t index = map_get(&methods->class_by_pool, pool, 0);

	if (index != MAP_ABSENT)
		return methods->classes.items[index];

	struct java_class class = read_class(methods, pool);

	if (class.name) {
		*map_slot(&methods->class_by_pool, pool, 0) = (uint32_t)methods->classes.count;
		array_push(&methods->classes, class);
	}
	return class;
}

/* Each entry changes the index and the line, mostly in one byte. It is not in the order of the
 * indexes. */
static uint32_t line_at(const struct methods *methods, struct cursor table, int64_t wanted)
{
	enum { LONG_FORM = 0xff };
	int64_t index = 0, line = 0, best_index = -1, best = 0;

	wanted = wanted < 0 ? 0 : wanted;
	for (uint8_t byte; (byte = cursor_u8(&table));) {
		index += byte == LONG_FORM ? packed_signed(methods->layout, &table) : byte >> 3;
		line += byte == LONG_FORM ? packed_signed(methods->layout, &table) : byte & 7;
		if (index == wanted)
			return (uint32_t)line;
		if (index < wanted && index >= best_index) {
			best_index = index;
			best = line;
		}
	}
	return (uint32_t)best;
}

static uint64_t number_in(struct cursor header, uint64_t offset, size_t size)
{
	struct cursor field = cursor_slice(header, offset, size);

	return size == 2 ? cursor_u16(&field) : cursor_word(&field, size);
}

/* The bytecode follows the ConstMethod, and the lines follow that. */
static struct method read_method(struct methods *methods, uint64_t address)
{
	const struct vm_layout *layout = methods->layout;
	uint64_t constants = runtime_word(methods->jvm, address + layout->method_constants);
	uint8_t bytes[LARGEST_HEADER];
	struct cursor header =
		cursor_over(bytes, size_min((size_t)layout->constants_size, sizeof bytes), false);

	if (!constants || !runtime_read(methods->jvm, constants, bytes, header.left))
		return (struct method){ 0 };

	struct method method = { constants + layout->constants_size,
				 .code_size = (uint32_t)number_in(header,
								  layout->constants_code_size, 2) };
	uint64_t pool = number_in(header, layout->constants_pool, 8);
	uint64_t end = constants + number_in(header, layout->constants_words, 4) * sizeof(uint64_t);
	uint64_t table = method.code + method.code_size;
	struct java_class class = class_of(methods, pool);
	struct buffer name = { 0 };

	if (!class.name || end < table)
		return (struct method){ 0 };
	if (number_in(header, layout->constants_flags, 2) & HAS_LINES) {
		size_t size = end - table < LONGEST_LINE_TABLE ? (size_t)(end - table)
							       : LONGEST_LINE_TABLE;
		void *lines = arena_allocate(&methods->arena, size);

		method.lines = cursor_over(
			lines, runtime_read(methods->jvm, table, lines, size) ? size : 0, false);
	}
	buffer_format(&name, "%s.", class.name);
	if (add_symbol(methods,
		       pool_entry(methods, pool,
				  (uint16_t)number_in(header, layout->constants_name, 2)),
		       &name))
		method.function = places_add_function(
			&methods->jvm->context->places,
			(struct language_function){ buffer_text(&name), class.file,
						    line_at(methods, method.lines, 0),
						    .language = LANGUAGE_JAVA });
	array_free(&name);
	return method;
}

const struct method *methods_reread(struct methods *methods, uint64_t address)
{
	static const struct method unknown;
	struct method method = read_method(methods, address);

	if (!method.function)
		return &unknown;
	*map_slot(&methods->by_address, address, 0) = (uint32_t)methods->all.count;
	array_push(&methods->all, method);
	return array_last(&methods->all);
}

const struct method *methods_find(struct methods *methods, uint64_t address)
{
	uint32_t index = map_get(&methods->by_address, address, 0);

	return index == MAP_ABSENT ? methods_reread(methods, address) : &methods->all.items[index];
}

uint32_t methods_place(struct methods *methods, const struct method *method, int64_t index,
		       uint32_t inlined_in)
{
	return places_add(&methods->jvm->context->places,
			  (struct language_place){ method->function,
						   line_at(methods, method->lines, index),
						   inlined_in });
}
