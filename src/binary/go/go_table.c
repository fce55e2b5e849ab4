#include "binary/go/go_table.h"

#include "base/text.h"
#include "binary/go/go_module.h"

/* The 32-bit fields of a function's record. Its flags follow, and then the offsets of its other
 * tables of values and of its data. */
enum { NAME = 1, FRAME_SIZES = 4, FILES, LINES, TABLE_COUNT, FIRST_FILE, FIELD_COUNT };

enum { IS_OUTERMOST = 1, WRITES_SP = 2 };
enum { TABLE_OF_INLINED_CALLS = 2, DATA_OF_INLINED_CALLS = 3 };

struct go_table {
	struct go_module module;
	const struct elf_file *file;
	const struct segments *segments;
	struct cursor function_data; /* read when it is first needed */
};

struct go_table *go_table_open(const struct elf_file *file, const struct segments *segments)
{
	struct go_table table = { .file = file, .segments = segments };

	return go_module_read(file, segments, &table.module) ? copy_bytes(&table, sizeof table)
							     : NULL;
}

static uint32_t u32_at(struct cursor words, uint64_t index)
{
	words = cursor_slice(words, index * sizeof(uint32_t), sizeof(uint32_t));
	return cursor_u32(&words);
}

static struct cursor from(struct cursor bytes, uint64_t offset)
{
	cursor_take(&bytes, offset);
	return bytes;
}

static const char *text_at(struct cursor texts, uint32_t offset)
{
	texts = from(texts, offset);

	const char *text = cursor_string(&texts);

	return *text ? text : NULL;
}

static uint64_t start_of(const struct go_module *module, size_t index)
{
	return module->text + u32_at(module->functions, 2 * (uint64_t)index);
}

static uint64_t index_of_flags(const struct go_module *module)
{
	return FIELD_COUNT + (uint64_t)module->has_start_lines;
}

static struct go_function function_at(const struct go_module *module, size_t index)
{
	struct cursor record =
		from(module->functions, u32_at(module->functions, 2 * (uint64_t)index + 1));
	struct cursor flags = from(record, index_of_flags(module) * sizeof(uint32_t) + 1);
	const char *name = text_at(module->names, u32_at(record, NAME));
	uint8_t bits = cursor_u8(&flags);

	return (struct go_function){ start_of(module, index), start_of(module, index + 1),
				     name ? name : "",	      bits & IS_OUTERMOST,
				     bits & WRITES_SP,	      record };
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	size_t low = 0, high = table ? table->module.function_count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (start_of(&table->module, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*function = function_at(&table->module, low - 1);
	return function->start <= address && address < function->end;
}

bool go_table_find_named(const struct go_table *table, const char *name,
			 struct go_function *function)
{
	for (size_t i = 0; table && i < table->module.function_count; i++) {
		*function = function_at(&table->module, i);
		if (text_equals(function->name, name))
			return true;
	}
	return false;
}

/* A table of values is pairs of a change in the value and a distance in the code. */
static bool find_stretch(const struct go_module *module, const struct go_function *function,
			 uint32_t table, uint64_t address, struct go_stretch *stretch)
{
	struct cursor pairs = from(module->values, table);

	*stretch = (struct go_stretch){ .end = function->start, .value = -1 };
	for (bool is_first = true; table && stretch->end <= address; is_first = false) {
		uint32_t change = (uint32_t)cursor_uleb(&pairs);

		if ((!change && !is_first) || pairs.overrun)
			return false;
		stretch->value =
			(int32_t)((uint32_t)stretch->value + (-(change & 1) ^ change >> 1));
		stretch->start = stretch->end;
		stretch->end += (uint64_t)(uint32_t)cursor_uleb(&pairs) * module->quantum;
	}
	return table;
}

/* -1 if there is none. */
static int32_t value_at(const struct go_module *module, const struct go_function *function,
			uint32_t table, uint64_t address)
{
	struct go_stretch stretch;

	return find_stretch(module, function, table, address, &stretch) ? stretch.value : -1;
}

bool go_table_frame_size(const struct go_table *table, const struct go_function *function,
			 uint64_t address, struct go_stretch *size)
{
	return find_stretch(&table->module, function, u32_at(function->record, FRAME_SIZES),
			    address, size) &&
	       size->value >= 0 && size->value < INT32_MAX / 2;
}

void go_table_add_symbols(const struct go_table *table, struct symbol_table *symbols)
{
	for (size_t i = 0; table && i < table->module.function_count; i++) {
		struct go_function function = function_at(&table->module, i);

		if (*function.name && function.start < function.end)
			array_push(&symbols->symbols, (struct symbol){ .start = function.start,
								       .end = function.end,
								       .name = function.name,
								       .binding = BINDING_GLOBAL });
	}
}

static struct source_frame place_of(const struct go_module *module,
				    const struct go_function *function, uint64_t address)
{
	int32_t file = value_at(module, function, u32_at(function->record, FILES), address);
	int32_t line = value_at(module, function, u32_at(function->record, LINES), address);
	uint64_t number = (uint64_t)u32_at(function->record, FIRST_FILE) + (uint32_t)file;

	if (file < 0 || line < 0)
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = text_at(module->files, u32_at(module->file_numbers, number)),
		.line = (uint32_t)line,
	};
}

/* The record of the innermost call that is inlined at `address`, or an empty cursor. */
static struct cursor inlined_call_at(const struct go_table *table,
				     const struct go_function *function, uint64_t address)
{
	const struct go_module *module = &table->module;
	uint64_t flags = index_of_flags(module), tables = u32_at(function->record, TABLE_COUNT);
	struct cursor data_count = from(function->record, flags * sizeof(uint32_t) + 3);
	uint32_t values = u32_at(function->record, flags + 1 + TABLE_OF_INLINED_CALLS);
	uint32_t calls = u32_at(function->record, flags + 1 + tables + DATA_OF_INLINED_CALLS);
	uint64_t size = module->has_start_lines ? 16 : 20;

	if (tables <= TABLE_OF_INLINED_CALLS || cursor_u8(&data_count) <= DATA_OF_INLINED_CALLS)
		return (struct cursor){ 0 };
	return cursor_slice(table->function_data,
			    calls + (uint32_t)value_at(module, function, values, address) * size,
			    size);
}

bool go_table_frames(struct go_table *table, uint64_t address, bool with_lines,
		     struct source_frames *found)
{
	struct go_function function;
	struct go_stretch size;

	/* With cgo, the table also lists C functions, by name alone. */
	if (!go_table_find(table, address, &function) ||
	    !go_table_frame_size(table, &function, address, &size))
		return false;

	const struct go_module *module = &table->module;
	uint64_t name_field = module->has_start_lines ? 1 : 3;
	struct cursor call;

	if (!table->function_data.at)
		table->function_data = segments_bytes(table->segments, table->file,
						      module->function_data, UINT64_MAX);
	found->count = 0;
	do {
		struct source_frame *frame = &found->items[found->count++];

		call = found->count < MOST_SOURCE_FRAMES
			       ? inlined_call_at(table, &function, address)
			       : (struct cursor){ 0 };
		*frame = with_lines ? place_of(module, &function, address)
				    : (struct source_frame){ 0 };
		frame->function.name = call.left ? text_at(module->names, u32_at(call, name_field))
						 : function.name;
		/* An instruction of the caller's that has the line of the call. */
		address = function.start + u32_at(call, name_field + 1);
	} while (call.left);
	return true;
}

void go_table_free(struct go_table *table)
{
	free(table);
}
