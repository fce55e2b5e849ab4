#include "runtime/python/python_codes.h"

#include "runtime/common/characters.h"
#include "runtime/common/notes.h"
#include "runtime/python/python_lines.h"

enum { MOST_BYTES = 64 << 20, LONGEST_LINE_TABLE = 1 << 20 };

struct python_code {
	struct python_code_note note;
	struct cursor copies[PYTHON_TEXT_COUNT]; /* of how those objects start */
	bool is_read, is_hidden;
	uint32_t function;
	struct cursor lines;
};

struct python_codes {
	struct map by_id;
	ARRAY(struct python_code) all;
	struct map place_by_instruction;
	struct arena arena;
	size_t bytes;
};

static struct cursor keep(struct python_codes *codes, const void *bytes, size_t size)
{
	codes->bytes += size;
	return cursor_over(size ? arena_copy(&codes->arena, bytes, size) : NULL, size, false);
}

static void learn(struct python_codes *codes, const struct note *note)
{
	uint32_t index = map_get(&codes->by_id, note->key, 0);
	unsigned text = note->type - NOTE_PYTHON_TEXT;

	if (note->type == NOTE_PYTHON_CODE && index == MAP_ABSENT &&
	    note->contents.left == sizeof(struct python_code_note)) {
		*map_slot(&codes->by_id, note->key, 0) = (uint32_t)codes->all.count;
		array_push(&codes->all, (struct python_code){ 0 });
		memcpy(&array_last(&codes->all)->note, note->contents.at, note->contents.left);
		codes->bytes += sizeof(struct python_code);
	} else if (text < PYTHON_TEXT_COUNT && index != MAP_ABSENT &&
		   !codes->all.items[index].copies[text].left) {
		codes->all.items[index].copies[text] =
			keep(codes, note->contents.at, note->contents.left);
	}
}

static void ask_for_descriptions(struct runtime_context *context)
{
	if (context->hints)
		context->hints->resends = context->era;
}

static struct python_codes *codes_of(struct runtime_context *context)
{
	if (!context->python_codes)
		context->python_codes = allocate_zeroed(1, sizeof *context->python_codes);
	return context->python_codes;
}

/* A program may make code without end. Starting again cuts the stacks of one batch. */
void python_codes_learn(struct runtime_context *context, struct cursor notes)
{
	if (codes_of(context)->bytes > MOST_BYTES) {
		python_codes_free(context->python_codes);
		context->python_codes = NULL;
		ask_for_descriptions(context);
	}
	for (struct note note; notes_next(&notes, &note);)
		learn(codes_of(context), &note);
}

/* Replaces `out` with part of an object: from its copy if that has it, and else as it is now. */
static bool read_part(const struct python_reader *reader, const struct python_code *code,
		      enum python_text text, size_t offset, size_t size, struct buffer *out)
{
	struct cursor copied = cursor_slice(code->copies[text], offset, size);

	out->count = 0;
	buffer_add(out, copied.at, copied.left);
	return !copied.overrun || process_memory_read(reader->pid, code->note.texts[text] + offset,
						      array_extend(out, size), size);
}

static bool read_string(const struct python_reader *reader, const struct python_code *code,
			enum python_text text, struct buffer *out)
{
	const struct python_layout *layout = reader->layout;
	struct buffer bytes = { 0 };
	bool was_read = read_part(reader, code, text, 0, layout->ascii_size, &bytes);
	struct cursor header = cursor_over(bytes.items, was_read ? bytes.count : 0, false);
	struct cursor state = cursor_slice(header, layout->string_state, sizeof(uint32_t));
	struct cursor length = cursor_slice(header, layout->string_length, sizeof(uint64_t));
	uint32_t kind = cursor_u32(&state) >> layout->string_kind_shift & PYTHON_KIND_BITS;
	size_t width = kind & PYTHON_WIDTH_BITS;
	uint64_t all = cursor_u64(&length);
	size_t count = all < MOST_CHARACTERS ? (size_t)all : MOST_CHARACTERS;

	was_read = (kind & PYTHON_IS_COMPACT) && (width == 1 || width == 2 || width == 4) &&
		   read_part(reader, code, text,
			     kind == PYTHON_ASCII_KIND ? layout->ascii_size : layout->compact_size,
			     count * width, &bytes);
	if (was_read)
		characters_add(out, bytes.items, count, width);
	array_free(&bytes);
	return was_read;
}

/* Of a long table, only the start may be left. */
static void read_lines(struct python_codes *codes, const struct python_reader *reader,
		       struct python_code *code)
{
	const struct python_layout *layout = reader->layout;
	struct buffer bytes = { 0 };
	bool has_size =
		read_part(reader, code, PYTHON_LINES, layout->bytes_size, sizeof(uint64_t), &bytes);
	struct cursor field = cursor_over(bytes.items, has_size ? bytes.count : 0, false);
	uint64_t size = cursor_u64(&field);

	code->lines = code->copies[PYTHON_LINES];
	cursor_take(&code->lines, layout->bytes_data);
	if (size > code->lines.left && size <= LONGEST_LINE_TABLE &&
	    read_part(reader, code, PYTHON_LINES, layout->bytes_data, (size_t)size, &bytes))
		code->lines = keep(codes, bytes.items, bytes.count);
	array_free(&bytes);
}

static void qualify(const struct runtime_context *context, const struct python_reader *reader,
		    const struct python_code *code, struct buffer *name)
{
	const struct python_sought sought = { reader->pid, code->note.address, code->note.globals,
					      code->note.first_line };
	struct python_code function = { 0 };
	struct buffer qualified = { 0 };

	if (!reader->scopes || text_equals(buffer_text(name), "<module>"))
		return;
	function.note.texts[PYTHON_NAME] =
		python_scopes_find_name(reader->scopes, context->age, sought);
	if (read_string(reader, &function, PYTHON_NAME, &qualified) &&
	    qualified.count > name->count &&
	    qualified.items[qualified.count - name->count - 1] == '.' &&
	    text_ends_with(buffer_text(&qualified), buffer_text(name))) {
		name->count = 0;
		buffer_add(name, qualified.items, qualified.count);
	}
	array_free(&qualified);
}

static void read_code(struct runtime_context *context, const struct python_reader *reader,
		      struct python_code *code)
{
	struct buffer name = { 0 }, file = { 0 };

	code->is_read = read_string(reader, code, PYTHON_NAME, &name) &&
			read_string(reader, code, PYTHON_FILE, &file);
	/* Since 3.13, such a frame checks what __init__ returns. */
	code->is_hidden = text_equals(buffer_text(&file), "__init__");
	if (code->is_read && !code->is_hidden) {
		qualify(context, reader, code, &name);
		code->function = places_add_function(
			&context->places,
			(struct language_function){ buffer_text(&name), buffer_text(&file),
						    (uint32_t)code->note.first_line,
						    .language = LANGUAGE_PYTHON });
		read_lines(context->python_codes, reader, code);
	}
	array_free(&name);
	array_free(&file);
}

uint32_t python_codes_place(struct runtime_context *context, const struct python_reader *reader,
			    uint64_t id, int64_t instruction)
{
	struct python_codes *codes = codes_of(context);
	int32_t offset = (int32_t)instruction;
	uint32_t place = map_get(&codes->place_by_instruction, id, (uint32_t)offset);

	if (place != MAP_ABSENT)
		return place;

	uint32_t index = map_get(&codes->by_id, id, 0);

	if (index == MAP_ABSENT) {
		ask_for_descriptions(context);
		return PLACE_CUT;
	}

	struct python_code *code = &codes->all.items[index];

	if (!code->is_read)
		read_code(context, reader, code);
	if (!code->is_read || code->is_hidden)
		return code->is_read ? 0 : PLACE_CUT;

	uint32_t line =
		python_line_of(reader->minor_version, code->lines, code->note.first_line, offset);

	codes->bytes += 2 * sizeof(struct map_slot);
	return *map_slot(&codes->place_by_instruction, id, (uint32_t)offset) = places_add(
		       &context->places, (struct language_place){ code->function, line, 0 });
}

void python_codes_free(struct python_codes *codes)
{
	if (!codes)
		return;
	map_free(&codes->by_id);
	array_free(&codes->all);
	map_free(&codes->place_by_instruction);
	arena_free(&codes->arena);
	free(codes);
}
