#include "binary/symbols/functions.h"

#include "base/buffer.h"
#include "binary/elf/demangle.h"
#include "binary/files/catalog_state.h"

#include <inttypes.h>

/* In the order in which they are tried. */
enum difference {
	BY_SIGNATURE = 1 << 0,
	BY_FILE = 1 << 1,
	BY_FOLDER = 1 << 2,
	BY_LINE = 1 << 3,
	BY_COLUMN = 1 << 4,
	BY_ADDRESS = 1 << 5,
};

struct functions {
	struct interner facts, names;
	ARRAY(struct function *) all; /* numbered like `facts` */
	ARRAY(struct function *) latest_by_name;
	struct buffer key;
};

/* Units reach one header by different paths. This takes out each "." and "..". */
static void add_plain_path(struct buffer *out, const char *path)
{
	size_t start = out->count;

	for (const char *step = path, *end; *step; step = end) {
		end = strchrnul(step + 1, '/');
		if (text_starts_with(step, "/../") && out->count > start) {
			const uint8_t *slash = memrchr(out->items + start, '/', out->count - start);

			out->count = slash ? (size_t)(slash - out->items) : start;
		} else if (!text_starts_with(step, "/./") && !text_starts_with(step, "//")) {
			buffer_add(out, step, (size_t)(end - step));
		}
	}
}

static void make_key(struct buffer *key, const struct declaration *declared, uint64_t address)
{
	key->count = 0;
	buffer_add_padded(key, declared->name, 1);
	buffer_add_padded(key, declared->scope ? declared->scope : "", 1);
	add_plain_path(key, declared->file ? declared->file : "");
	buffer_fill(key, 0, 1);
	buffer_add_u32(key, declared->line);
	buffer_add_u32(key, declared->column);
	buffer_add_u64(key, address);
}

static const char *plain_name(struct binary *binary, const struct declaration *declared)
{
	const char *name = declared->name;

	if (binary->catalog->settings.keep_mangled || binary->kind == BINARY_LANGUAGE)
		return name;
#ifndef HAVE_LIBIBERTY
	if (demangle_applies_to(name))
		binary->problem =
			"this plumb was built without a demangler; libiberty-dev enables it";
#endif
	return *declared->scope ? arena_format(&binary->arena, "%s%s", declared->scope, name)
				: demangle(&binary->arena, name);
}

const struct function *functions_find(struct binary *binary, const struct declaration *declared,
				      uint64_t address)
{
	if (!binary->functions)
		binary->functions = allocate_zeroed(1, sizeof *binary->functions);

	struct functions *functions = binary->functions;

	make_key(&functions->key, declared, address);

	uint32_t index = intern(&functions->facts, functions->key.items, functions->key.count);

	if (index < functions->all.count)
		return functions->all.items[index];

	struct function *function = arena_allocate(&binary->arena, sizeof *function);
	struct declaration *own = &function->declared;

	*function = (struct function){ .declared = *declared, .address = address };
	own->name = functions->facts.values.items[index].bytes;
	own->scope = own->name + strlen(own->name) + 1;
	own->file = own->scope + strlen(own->scope) + 1;
	function->shown = function->name = text_printable(&binary->arena, plain_name(binary, own));
	array_push(&functions->all, function);
	index = intern(&functions->names, function->name, strlen(function->name));
	array_grow_zeroed(&functions->latest_by_name, index + (size_t)1);
	function->namesake = functions->latest_by_name.items[index];
	functions->latest_by_name.items[index] = function;
	return function;
}

/* It is empty if the name has none. */
static void find_signature(struct binary *binary, struct function *function)
{
	const char *stored = function->declared.name;

	if (!function->signature)
		function->signature =
			demangle_applies_to(stored) && !binary->catalog->settings.keep_mangled
				? text_printable(&binary->arena,
						 demangle_signature(&binary->arena, stored))
				: "";
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = *(struct function *const *)left,
			      *b = *(struct function *const *)right;
	const struct declaration *x = &a->declared, *y = &b->declared;
	const int orders[] = { strcmp(a->signature, b->signature),
			       strcmp(text_base_name(x->file), text_base_name(y->file)),
			       strcmp(x->file, y->file),
			       COMPARE(x->line, y->line),
			       COMPARE(x->column, y->column),
			       COMPARE(a->address, b->address) };

	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

/* A symbol table gives a file's name but no line, and gives none for a part of a global function.
 */
static enum difference difference_between(const struct function *a, const struct function *b)
{
	const struct declaration *x = &a->declared, *y = &b->declared;
	bool have_lines = x->line && y->line, have_addresses = a->address && b->address;

	if (*a->signature && *b->signature && !text_equals(a->signature, b->signature))
		return BY_SIGNATURE;
	if (!text_equals(text_base_name(x->file), text_base_name(y->file)) &&
	    ((x->line || a->address || !*x->file) && (y->line || b->address || !*y->file)))
		return BY_FILE;
	if (have_lines && !text_equals(x->file, y->file))
		return BY_FOLDER;
	if (have_lines && x->line != y->line)
		return BY_LINE;
	if (have_lines && x->column != y->column)
		return BY_LINE | BY_COLUMN;
	return have_addresses && a->address != b->address ? BY_ADDRESS : 0;
}

void functions_find_namesakes(struct binary *binary, struct namesakes *namesakes)
{
	ARRAY(struct function *) group = { 0 };

	for (size_t i = 0; binary->functions && i < binary->functions->latest_by_name.count; i++) {
		struct function *latest = binary->functions->latest_by_name.items[i];
		unsigned differences = 0;

		group.count = 0;
		for (struct function *each = latest; each && latest->namesake;
		     each = each->namesake) {
			find_signature(binary, each);
			array_push(&group, each);
		}
		array_sort(&group, compare_functions);
		for (size_t next = 1; next < group.count; next++)
			differences |= difference_between(group.items[next - 1], group.items[next]);
		if (!differences)
			continue;

		uint32_t index = intern(&namesakes->names, latest->name, strlen(latest->name));

		array_grow_zeroed(&namesakes->differences, index + (size_t)1);
		namesakes->differences.items[index] |= differences;
	}
	array_free(&group);
}

static void add_shown_name(struct buffer *out, const struct function *function,
			   unsigned differences)
{
	const struct declaration *declared = &function->declared;
	bool has_file = (differences & ~(unsigned)BY_SIGNATURE) && *declared->file;
	bool has_address = (differences & BY_ADDRESS) && function->address;

	buffer_add_text(out, (differences & BY_SIGNATURE) && *function->signature
				     ? function->signature
				     : function->name);
	if (has_file)
		buffer_format(out, " (%s",
			      differences & BY_FOLDER ? declared->file
						      : text_base_name(declared->file));
	if (has_file && (differences & BY_LINE) && declared->line)
		buffer_format(out, ":%" PRIu32, declared->line);
	if (has_file && (differences & BY_COLUMN) && declared->column)
		buffer_format(out, ":%" PRIu32, declared->column);
	if (has_address)
		buffer_format(out, " %s%#" PRIx64, has_file ? "" : "(", function->address);
	if (has_file || has_address)
		buffer_add_text(out, ")");
}

bool functions_tell_apart(struct binary *binary, const struct namesakes *namesakes)
{
	struct functions *functions = binary->functions;
	struct buffer text = { 0 };
	struct arena scratch = { 0 };
	bool has_changed = false;

	for (size_t i = 0; functions && i < namesakes->differences.count; i++) {
		const struct interned *name = &namesakes->names.values.items[i];
		uint32_t index = interner_find(&functions->names, name->bytes, name->size);

		if (index == MAP_ABSENT)
			continue;
		for (struct function *each = functions->latest_by_name.items[index]; each;
		     each = each->namesake) {
			text.count = 0;
			find_signature(binary, each);
			add_shown_name(&text, each, namesakes->differences.items[i]);

			const char *shown = text_printable(&scratch, buffer_text(&text));

			if (text_equals(shown, each->shown))
				continue;
			each->shown = arena_copy_string(&binary->arena, shown);
			has_changed = true;
		}
	}
	array_free(&text);
	arena_free(&scratch);
	return has_changed;
}

void namesakes_free(struct namesakes *namesakes)
{
	interner_free(&namesakes->names);
	array_free(&namesakes->differences);
}

void functions_free(struct functions *functions)
{
	if (!functions)
		return;
	interner_free(&functions->facts);
	interner_free(&functions->names);
	array_free(&functions->all);
	array_free(&functions->latest_by_name);
	array_free(&functions->key);
	free(functions);
}
