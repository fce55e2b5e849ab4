#include "runtime/python/python_scopes.h"

/* Which word of each kind of object has what. */
enum { TYPE = 1, SIZE = 2, WRAPPED = 2, ITEMS = 3, KEYS = 4, FIRST_LINE = 5, CONSTANTS = 7 };
enum { TYPE_FLAGS = 21, TYPE_DICT = 33, OBJECT_WORDS = 14, PROPERTY_FUNCTIONS = 3 };

enum { IS_HEAP_TYPE = 1 << 9, IS_TYPE_BIT = 31 };

enum { DEEPEST = 6, MOST_READS = 20000, MOST_ITEMS = 4096, MOST_FUNCTIONS = 1 << 16 };

static const struct function_layout {
	uint8_t code, globals, closure, name;
} function_layouts[] = { { 2, 3, 6, 13 }, { 6, 2, 9, 5 } };

struct python_function {
	uint64_t code, globals, name;
};

struct search {
	struct python_scopes *scopes;
	struct python_sought sought;
	uint64_t age;
	unsigned reads_left;
};

static bool read_words(struct search *search, uint64_t address, uint64_t *words, size_t count)
{
	if (!address || !search->reads_left)
		return false;
	search->reads_left--;
	return process_memory_read(search->sought.pid, address, words, count * sizeof *words);
}

static uint64_t word_of(struct search *search, uint64_t object, size_t index)
{
	uint64_t word;

	return object && read_words(search, object + index * sizeof word, &word, 1) ? word : 0;
}

/* The caller frees them. `count` becomes 0 on failure. */
static uint64_t *read_items(struct search *search, uint64_t address, uint64_t *count)
{
	uint64_t *items =
		allocate_zeroed(*count <= MOST_ITEMS ? (size_t)*count + 1 : 1, sizeof *items);

	if (*count > MOST_ITEMS || !read_words(search, address, items, (size_t)*count))
		*count = 0;
	return items;
}

static uint64_t *read_tuple(struct search *search, uint64_t tuple, uint64_t *count)
{
	*count = word_of(search, tuple, SIZE);
	return read_items(search, tuple ? tuple + ITEMS * sizeof tuple : 0, count);
}

static bool is_new(struct search *search, uint64_t object)
{
	uint32_t *age = map_slot(&search->scopes->searched, object, 0);
	bool was_searched = *age == (uint32_t)search->age;

	*age = (uint32_t)search->age;
	return !was_searched;
}

static void visit(struct search *search, uint64_t object, unsigned depth);

/* The entries follow a table of indexes, and each is a hash, a key and a value. */
static void visit_dict(struct search *search, uint64_t dict, unsigned depth)
{
	enum { SLOTS = 1, ENTRIES = 4, HEADER_WORDS, VALUE = 2, ENTRY_WORDS };
	uint64_t keys = word_of(search, dict, KEYS), header[HEADER_WORDS];

	if (!read_words(search, keys, header, HEADER_WORDS))
		return;

	uint64_t index_size = header[SLOTS] <= UINT8_MAX ? 1 : header[SLOTS] <= UINT16_MAX ? 2 : 4;
	uint64_t count = header[ENTRIES] * ENTRY_WORDS;
	uint64_t *entries =
		read_items(search, keys + sizeof header + header[SLOTS] * index_size, &count);

	for (uint64_t i = VALUE; i < count; i += ENTRY_WORDS)
		visit(search, entries[i], depth + 1);
	free(entries);
}

/* A decorator mostly keeps the function that it was given in a cell. */
static void visit_function(struct search *search, const uint64_t *words, unsigned depth)
{
	const struct function_layout *at = &function_layouts[search->scopes->minor_version - 9];
	uint64_t count, *cells = read_tuple(search, words[at->closure], &count);

	array_push(
		&search->scopes->functions,
		(struct python_function){ words[at->code], words[at->globals], words[at->name] });
	for (uint64_t i = 0; i < count; i++)
		visit(search, cells[i], depth + 1);
	free(cells);
}

static void visit(struct search *search, uint64_t object, unsigned depth)
{
	const uint64_t *types = search->scopes->types;
	uint64_t words[OBJECT_WORDS];

	if (depth > DEEPEST || !is_new(search, object) ||
	    !read_words(search, object, words, OBJECT_WORDS))
		return;
	if (words[TYPE] == types[PYTHON_FUNCTION]) {
		visit_function(search, words, depth);
		return;
	}
	for (size_t type = PYTHON_CELL; type < PYTHON_TYPE_COUNT; type++) {
		size_t count = type == PYTHON_TYPE_COUNT - 1 ? PROPERTY_FUNCTIONS : 1;

		for (size_t i = 0; words[TYPE] == types[type] && i < count; i++)
			visit(search, words[WRAPPED + i], depth + 1);
	}
	if ((word_of(search, words[TYPE], TYPE_FLAGS) >> IS_TYPE_BIT & 1) &&
	    (word_of(search, object, TYPE_FLAGS) & IS_HEAP_TYPE))
		visit_dict(search, word_of(search, object, TYPE_DICT), depth);
}

static uint64_t find_among_constants(struct search *search, uint64_t code, unsigned depth)
{
	uint64_t count, *constants = read_tuple(search, word_of(search, code, CONSTANTS), &count);
	uint64_t name = 0;

	for (uint64_t i = 0; !name && depth < DEEPEST && i + 1 < count; i++)
		if (constants[i] == search->sought.code)
			name = constants[i + 1];
		else if (word_of(search, constants[i], TYPE) == search->scopes->types[PYTHON_CODE])
			name = find_among_constants(search, constants[i], depth + 1);
	free(constants);
	return name;
}

/* If no function has it, it may be within the last one that starts before it. */
static uint64_t find_known(struct search *search)
{
	const struct python_sought *sought = &search->sought;
	const struct python_scopes *scopes = search->scopes;
	uint64_t around = 0;
	int64_t nearest = 0;

	for (size_t i = scopes->functions.count; i--;)
		if (scopes->functions.items[i].code == sought->code)
			return scopes->functions.items[i].name;
	array_for_each (function, &scopes->functions) {
		int64_t line = function->globals == sought->globals
				       ? (int32_t)word_of(search, function->code, FIRST_LINE)
				       : 0;

		if (line > nearest && line <= sought->first_line) {
			nearest = line;
			around = function->code;
		}
	}
	return find_among_constants(search, around, 0);
}

uint64_t python_scopes_find_name(struct python_scopes *scopes, uint64_t age,
				 struct python_sought sought)
{
	struct search search = { scopes, sought, age, MOST_READS };
	uint64_t name = find_known(&search);

	if (name)
		return name;
	if (scopes->functions.count > MOST_FUNCTIONS || scopes->searched.count > 8 * MOST_FUNCTIONS)
		python_scopes_free(scopes);

	/* A module that is still being run gains functions all the time. */
	if (!is_new(&search, sought.globals ^ word_of(&search, sought.globals, SIZE) << 48))
		return 0;
	visit_dict(&search, sought.globals, 0);
	return find_known(&search);
}

void python_scopes_free(struct python_scopes *scopes)
{
	map_free(&scopes->searched);
	array_free(&scopes->functions);
}
