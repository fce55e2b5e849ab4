#include "runtime/v8/v8_functions.h"

enum { LONGEST_SOURCE = 128 << 20, MOST_LINES = 1 << 22 };

/* Words of a Script. */
enum {
	SOURCE = 1,
	NAME = 2,
	FIRST_LINE = 3,
	TYPE = 6,
	ID = V8_ID_IN_SCRIPT / V8_WORD,
	SCRIPT_WORDS
};

/* Only where its lines start is kept of the source. */
struct v8_script {
	char *name;
	int32_t first_line; /* counts from 0 */
	bool has_lines;
	uint64_t settled_in; /* the age from which it is not taken for one that may soon be dropped
			      */
	ARRAY(uint32_t) line_starts; /* of all but the first */

	uint32_t characters;
	bool is_after_return;
};

static void find_line_starts(void *context, const void *characters, size_t count, size_t width)
{
	enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR };
	struct v8_script *script = context;

	for (size_t i = 0; i < count && script->line_starts.count < MOST_LINES; i++) {
		unsigned character = width == 1 ? ((const uint8_t *)characters)[i]
						: ((const uint16_t *)characters)[i];

		if (character > '\r' && (character | 1) != PARAGRAPH_SEPARATOR)
			continue;

		uint32_t next = script->characters + (uint32_t)i + 1;

		if (character == '\n' && script->is_after_return &&
		    *array_last(&script->line_starts) == next - 1)
			script->line_starts.count--;
		if (character == '\n' || character >= '\r') {
			array_push(&script->line_starts, next);
			script->is_after_return = character == '\r';
		}
	}
	script->characters += (uint32_t)count;
}

/* What the collector is moving may not be readable for a moment. */
static bool is_readable(struct v8_heap *heap, uint64_t value)
{
	uint64_t map;

	return !v8_is_pointer(value) || v8_read_object(heap, value, &map, 1) != V8_NO_TYPE;
}

static void add_script(struct v8_functions *functions, const uint64_t *words)
{
	struct v8_script script = { .first_line = v8_integer(words[FIRST_LINE]) };
	struct buffer name = { 0 };

	v8_add_string(functions->heap, words[NAME], &name);

	const char *text = buffer_text(&name);

	script.name = format_string(
		"%s", text + (text_starts_with(text, "file:///") ? strlen("file://") : 0));
	if (!*text || functions->has_lost_scripts)
		script.settled_in = functions->heap->v8->context->age + 2;
	script.has_lines = v8_read_string(functions->heap, words[SOURCE], LONGEST_SOURCE,
					  find_line_starts, &script);
	functions->bytes +=
		sizeof script + name.count + script.line_starts.capacity * sizeof(uint32_t);
	array_push(&functions->scripts, script);
	array_free(&name);
}

/* A builtin has `undefined`, and a wrapper of WebAssembly a script of that kind. In Node 20, a
 * function that the inspector watches has a DebugInfo in between. */
static bool find_script(struct v8_functions *functions, uint64_t object, uint32_t *script)
{
	enum { SCRIPT_IN_DEBUG_INFO = 3, WEB_ASSEMBLY = 3 };
	struct v8_heap *heap = functions->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t words[SCRIPT_WORDS];
	uint32_t type = v8_read_object(heap, object, words, SCRIPT_WORDS);

	if (type != layout->script_type && type != layout->oddball_type)
		type = v8_read_object(heap, object = words[SCRIPT_IN_DEBUG_INFO], words,
				      SCRIPT_WORDS);
	*script = 0;
	if (type != layout->script_type || v8_integer(words[TYPE]) == WEB_ASSEMBLY)
		return type == layout->script_type || type == layout->oddball_type;

	uint32_t id = (uint32_t)v8_integer(words[ID]);

	if (map_get(&functions->script_by_address, object, id) == MAP_ABSENT) {
		if (!is_readable(heap, words[NAME]) || !is_readable(heap, words[SOURCE]))
			return false;

		uint32_t *tenant = map_slot(&functions->script_by_address, object, UINT32_MAX);

		functions->has_lost_scripts |= *tenant != MAP_ABSENT;
		*tenant = (uint32_t)functions->scripts.count + 1;
		add_script(functions, words);
		*map_slot(&functions->script_by_address, object, id) =
			(uint32_t)functions->scripts.count;
	}
	*script = map_get(&functions->script_by_address, object, id);
	return true;
}

static uint32_t line_at(const struct v8_script *script, int64_t position)
{
	size_t before = 0;

	if (!script->has_lines || position < 0 || position > script->characters)
		return 0;
	for (size_t high = script->line_starts.count; before < high;) {
		size_t middle = before + (high - before) / 2;

		if (script->line_starts.items[middle] <= position)
			before = middle + 1;
		else
			high = middle;
	}

	int64_t line = (int64_t)before + script->first_line + 1;

	return line > 0 ? (uint32_t)line : 0;
}

/* A function's scope has the names of its variables, or one table of them if they are many; a word
 * about each; and then the function's own name, a number, and the name that V8 has inferred.
 * Returns where the function starts, or -1. */
static int64_t read_scope(struct v8_heap *heap, uint64_t scope, const uint64_t *header,
			  struct buffer *name)
{
	enum { VARIABLE_COUNT = 3, POSITION = 4, MOST_INLINE_NAMES = 74 };
	enum { OWN_NAME, NUMBER, INFERRED_NAME, LATE_POSITION, TAIL_WORDS };
	uint64_t count = (uint32_t)v8_integer(header[VARIABLE_COUNT]), tail[TAIL_WORDS];
	uint64_t skipped = 1 + heap->layout->first_scope_variable +
			   (count > MOST_INLINE_NAMES ? 1 : count) + count;

	if (!runtime_read(heap->v8, scope - 1 + skipped * V8_WORD, tail, sizeof tail))
		return -1;

	bool has_inferred = !(uint32_t)tail[NUMBER] && v8_is_pointer(tail[INFERRED_NAME]);

	v8_add_string(heap, tail[OWN_NAME], name);
	if (!name->count && has_inferred)
		v8_add_string(heap, tail[INFERRED_NAME], name);
	if (heap->layout->first_scope_variable > POSITION)
		return v8_integer(header[POSITION]);
	return has_inferred ? v8_integer(tail[LATE_POSITION]) : 0;
}

static struct v8_function read_function(struct v8_functions *functions, const uint64_t *shared)
{
	struct v8_heap *heap = functions->heap;
	uint64_t scope = shared[heap->layout->name_in_shared / V8_WORD], header[5];
	struct v8_function function = { 0 };

	if (!find_script(functions, shared[heap->layout->hint.script_in_shared / V8_WORD],
			 &function.script) ||
	    !is_readable(heap, scope))
		return function;

	const struct v8_script *script =
		function.script ? &functions->scripts.items[function.script - 1] : NULL;
	struct buffer name = { 0 };
	int64_t position = -1;

	if (v8_read_object(heap, scope, header, COUNT_OF(header)) == heap->layout->scope_type)
		position = read_scope(heap, scope, header, &name);
	else
		v8_add_string(heap, scope, &name);
	/* If the process has ended meanwhile, that there is no name or script proves nothing. */
	if (!heap->v8->has_ended)
		function.number = places_add_function(
			&heap->v8->context->places,
			(struct language_function){ name.count ? buffer_text(&name) : "(anonymous)",
						    script ? script->name : "",
						    script ? line_at(script, position) : 0,
						    LANGUAGE_JAVASCRIPT, .is_stand_in = !script });
	array_free(&name);
	return function;
}

/* Baseline code, or a copy of the interpreter for the function alone, may come in between. */
static uint64_t bytecode_of(struct v8_heap *heap, uint64_t data)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t words[3];

	for (unsigned steps = 0; steps < 3; steps++) {
		uint32_t type = v8_read_object(heap, data, words, COUNT_OF(words));

		if (type == layout->bytecode_type)
			return data;
		data = words[type == layout->code_type ? layout->deopt_data_in_code / V8_WORD : 1];
	}
	return 0;
}

static bool read_shared(struct v8_heap *heap, uint64_t shared, uint64_t words[V8_SHARED_WORDS],
			struct v8_frame_note *note)
{
	const struct v8_hint *hint = &heap->layout->hint;
	__u32 halves[2 * V8_SHARED_WORDS];

	if (v8_read_object(heap, shared, words, V8_SHARED_WORDS) != heap->layout->shared_type)
		return false;
	memcpy(halves, words, sizeof halves);
	*note = (struct v8_frame_note){
		shared, v8_identity(hint, halves,
				    v8_field(heap, words[hint->script_in_shared / V8_WORD],
					     V8_ID_IN_SCRIPT))
	};
	return true;
}

bool v8_functions_read(struct v8_functions *functions, uint64_t shared,
		       struct v8_function *function, uint64_t *bytecode)
{
	uint64_t words[V8_SHARED_WORDS];
	struct v8_frame_note note;

	if (!read_shared(functions->heap, shared, words, &note))
		return false;
	if (bytecode)
		*bytecode = bytecode_of(functions->heap, words[1]);

	uint32_t index = map_get(&functions->by_identity, note.identity, (uint32_t)shared);

	*function =
		index == MAP_ABSENT ? read_function(functions, words) : functions->all.items[index];
	function->note = note;
	if (index == MAP_ABSENT && function->number) {
		*map_slot(&functions->by_identity, note.identity, (uint32_t)shared) =
			(uint32_t)functions->all.count;
		array_push(&functions->all, *function);
		functions->bytes += sizeof *function + 2 * sizeof(struct map_slot);
	}
	return function->number;
}

bool v8_functions_vouch(struct v8_functions *functions, uint64_t object,
			const struct v8_function *function)
{
	enum { FUNCTION_WORDS = 6 };
	uint64_t words[FUNCTION_WORDS];
	uint64_t shared = functions->heap->layout->hint.shared_in_function / V8_WORD;

	v8_read_object(functions->heap, object, words, FUNCTION_WORDS);
	return shared < FUNCTION_WORDS && words[shared] == function->note.shared;
}

bool v8_functions_may_mistake(struct v8_functions *functions, uint64_t object,
			      const struct v8_function *function, uint64_t read_in)
{
	const struct runtime_context *context = functions->heap->v8->context;
	uint64_t words[V8_SHARED_WORDS];
	struct v8_frame_note now;

	if (!function->script ||
	    context->age >= functions->scripts.items[function->script - 1].settled_in)
		return false;
	return !runtime_predates_batch(context, read_in) ||
	       !v8_functions_vouch(functions, object, function) ||
	       !read_shared(functions->heap, function->note.shared, words, &now) ||
	       !v8_function_is(function, &now);
}

uint32_t v8_functions_place(struct v8_functions *functions, const struct v8_function *function,
			    int64_t position, uint32_t inlined_in)
{
	uint32_t line = function->script
				? line_at(&functions->scripts.items[function->script - 1], position)
				: 0;

	return places_add(&functions->heap->v8->context->places,
			  (struct language_place){ function->number, line, inlined_in });
}

void v8_functions_forget(struct v8_functions *functions)
{
	array_for_each (script, &functions->scripts) {
		free(script->name);
		array_free(&script->line_starts);
	}
	array_free(&functions->scripts);
	array_free(&functions->all);
	map_free(&functions->by_identity);
	map_free(&functions->script_by_address);
	functions->bytes = 0;
}
