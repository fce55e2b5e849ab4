#include "runtime/v8/v8_code.h"

#include "binary/source_frames.h"
#include "runtime/v8/v8_maglev.h"
#include "runtime/v8/v8_positions.h"

enum { PAGE = 4096, BLOCK_BITS = 9, LARGEST_CODE = 16 << 20, REGEXP_KIND = 3, KIND_BITS = 15 };

/* Words of a Code. */
enum { STREAM = 4, START = 5, CODE_WORDS = 8 };

static uint64_t element(struct cursor array, uint64_t index)
{
	struct cursor word = cursor_slice(array, index * V8_WORD, V8_WORD);

	return cursor_u64(&word);
}

static struct cursor copy_array(struct v8_codes *codes, uint64_t array, size_t element_size)
{
	struct cursor copy =
		v8_copy_array(codes->functions->heap, array, element_size, &codes->arena);

	codes->bytes += copy.left;
	return copy;
}

static struct v8_function function_at(struct v8_codes *codes, uint64_t shared)
{
	enum { WEAK = 2 };
	struct v8_function function;

	return v8_functions_read(codes->functions, shared & ~(uint64_t)WEAK, &function, NULL)
		       ? function
		       : (struct v8_function){ 0 };
}

/* An inlining is the position of its call, and the index of its function among the literals. */
enum { INLINING_SIZE = 16, MOST_INLININGS = 4096 };

static int32_t literal_of(const struct v8_code *code, size_t inlining)
{
	return (int32_t)element(code->inlinings, 2 * (uint64_t)inlining + 1);
}

/* All its functions are read at once, as they may have moved by when they are needed. */
static void read_optimized(struct v8_codes *codes, struct v8_code *code, uint64_t deopt_data)
{
	struct v8_heap *heap = codes->functions->heap;
	const struct v8_layout *layout = heap->layout;

	code->deopt_data = copy_array(codes, deopt_data, V8_WORD);

	uint64_t shared = element(code->deopt_data, layout->shared_index), wrapper[2];

	if (v8_read_object(heap, shared, wrapper, COUNT_OF(wrapper)) != layout->shared_type)
		shared = wrapper[1];
	code->function = function_at(codes, shared);
	code->inlinings = copy_array(codes, element(code->deopt_data, layout->inlinings_index), 1);

	size_t count = code->inlinings.left / INLINING_SIZE;

	if (count > MOST_INLININGS)
		count = code->inlinings.left = 0;

	struct cursor literals =
		count ? copy_array(codes, element(code->deopt_data, layout->literals_index),
				   V8_WORD)
		      : (struct cursor){ 0 };

	code->inlined = arena_allocate(&codes->arena, (count + 1) * sizeof *code->inlined);
	for (size_t i = 0; i < count; i++) {
		int32_t literal = literal_of(code, i);
		size_t same = 0;

		while (literal_of(code, same) != literal)
			same++;
		code->inlined[i] =
			literal < 0 ? code->function
			: same < i  ? code->inlined[same]
				    : function_at(codes, element(literals, (uint32_t)literal));
	}
}

struct maglev_code {
	struct v8_maglev tables;
	struct cursor bytecodes;
	struct cursor *positions; /* of each of those, once it has been needed */
};

/* In deoptimization data, counting from the inlinings. */
enum { EXITS_START = 1, FIRST_EXIT = 4 };

/* Its safepoints follow its instructions. */
static void read_maglev(struct v8_codes *codes, struct v8_code *code, uint32_t metadata_size)
{
	enum { TRANSLATIONS = 0, PROTECTED_LITERALS = 2 };
	struct v8_heap *heap = codes->functions->heap;
	uint32_t inlinings = heap->layout->inlinings_index;
	size_t size = (size_t)(code->end - code->start),
	       all = size + size_min(metadata_size, LARGEST_CODE);
	uint8_t *copy = arena_allocate(&codes->arena, all);
	struct cursor whole =
		cursor_over(copy, runtime_read(heap->v8, code->start, copy, all) ? all : 0, false);
	struct maglev_code maglev = {
		.tables = { heap->v8->arch, cursor_slice(whole, 0, size),
			    cursor_slice(whole, size, all - size),
			    copy_array(codes, element(code->deopt_data, TRANSLATIONS), 1),
			    code->deopt_data,
			    (uint32_t)v8_integer(
				    element(code->deopt_data, inlinings + EXITS_START)) },
		.bytecodes =
			copy_array(codes, element(code->deopt_data, PROTECTED_LITERALS), V8_WORD),
	};
	size_t table_size = (maglev.bytecodes.left / V8_WORD + 1) * sizeof *maglev.positions;

	cursor_take(&maglev.tables.exits, (inlinings + FIRST_EXIT) * (uint64_t)V8_WORD);
	if (!maglev.tables.exits.left)
		maglev.tables.exits_offset = size;
	maglev.positions = memset(arena_allocate(&codes->arena, table_size), 0, table_size);
	code->maglev = arena_copy(&codes->arena, &maglev, sizeof maglev);
	codes->bytes += all + table_size;
}

static bool read_code(struct v8_codes *codes, uint64_t address, struct v8_code *code)
{
	struct v8_heap *heap = codes->functions->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t words[CODE_WORDS];

	if (v8_read_object(heap, code->object, words, CODE_WORDS) != layout->code_type ||
	    words[STREAM] != code->stream)
		return false;

	uint32_t kind = load_u32((uint8_t *)words + layout->flags_in_code, false) & KIND_BITS;
	uint32_t size = load_u32((uint8_t *)words + layout->size_in_code, false);

	code->start = words[START];
	code->end = code->start + size;
	code->kind = kind > layout->baseline_kind    ? V8_OPTIMIZED
		     : kind == layout->baseline_kind ? V8_BASELINE
		     : kind == REGEXP_KIND	     ? V8_REGEXP
						     : V8_OTHER_CODE;
	if (address - code->start >= size || size > LARGEST_CODE)
		return false;
	if (code->kind >= V8_BASELINE)
		code->positions = copy_array(codes, words[layout->positions_in_code / V8_WORD], 1);
	if (code->kind == V8_OPTIMIZED)
		read_optimized(codes, code, words[layout->deopt_data_in_code / V8_WORD]);
	if (layout->has_bare_maglev && kind == layout->baseline_kind + 1 && !code->positions.left)
		read_maglev(codes, code,
			    load_u32((uint8_t *)words + layout->size_in_code + sizeof size, false));
	return true;
}

/* The instructions are in an object, whose first two words are its map and its Code. */
static bool search(struct v8_codes *codes, uint64_t address, uint64_t reach, struct v8_code *code)
{
	struct v8_heap *heap = codes->functions->heap;
	uint64_t words[PAGE / V8_WORD], above = 0;

	for (uint64_t end = address - address % V8_WORD, page; address - end < reach; end = page) {
		page = (end - 1) & -(uint64_t)PAGE;
		if (!runtime_read(heap->v8, page, words, (size_t)(end - page)))
			return false;
		for (size_t i = (size_t)(end - page) / V8_WORD; i--; above = words[i])
			if (v8_is_pointer(above) && v8_is_pointer(words[i]) &&
			    v8_type_of_map(heap, words[i]) == heap->layout->stream_type) {
				*code = (struct v8_code){ .stream = page + i * V8_WORD + 1,
							  .object = above };
				return read_code(codes, address, code);
			}
	}
	return false;
}

/* Once the process has ended, what was read before still stands. Code that has moved or died leaves
 * its old place as it was, at least for a while, so that stands too. */
static bool is_still_there(struct v8_codes *codes, struct v8_code *code, enum freshness freshness)
{
	struct runtime *v8 = codes->functions->heap->v8;
	const struct runtime_context *context = v8->context;
	uint64_t object = code->object;

	if (code->era &&
	    (freshness == IN_THIS_ERA ? code->era != context->era : code->age != context->age)) {
		runtime_read(v8, code->stream - 1 + V8_WORD, &object, sizeof object);
		code->era = object == code->object ? context->era : 0;
		code->age = context->age;
	}
	return code->era;
}

/* A block's entries are numbered from 0. Those that it overlaps are gone. */
static void add_to_block(struct v8_codes *codes, uint64_t block, uint32_t index)
{
	const struct v8_code *code = &codes->all.items[index];
	uint32_t entry = 0, free_entry = UINT32_MAX;

	for (uint32_t old; (old = map_get(&codes->by_block, block, entry)) != MAP_ABSENT; entry++) {
		struct v8_code *other = &codes->all.items[old];

		if (other->start < code->end && code->start < other->end)
			v8_code_doubt(other);
		if (!other->era)
			free_entry = entry;
	}
	*map_slot(&codes->by_block, block, free_entry < entry ? free_entry : entry) = index;
	codes->bytes += sizeof(struct map_slot);
}

struct v8_code *v8_codes_find(struct v8_codes *codes, uint64_t address, uint64_t reach,
			      enum freshness freshness)
{
	const struct runtime_context *context = codes->functions->heap->v8->context;
	struct v8_code code;

	for (uint32_t entry = 0, index;
	     (index = map_get(&codes->by_block, address >> BLOCK_BITS, entry)) != MAP_ABSENT;
	     entry++) {
		struct v8_code *known = &codes->all.items[index];

		if (address >= known->start && address < known->end &&
		    is_still_there(codes, known, freshness))
			return known;
	}
	if (map_get(&codes->missing, address, (uint32_t)reach) == (uint32_t)context->era)
		return NULL;
	if (!search(codes, address, reach, &code)) {
		*map_slot(&codes->missing, address, (uint32_t)reach) = (uint32_t)context->era;
		codes->bytes += sizeof(struct map_slot);
		return NULL;
	}
	code.read_in = code.era = context->era;
	code.age = context->age;
	array_push(&codes->all, code);
	codes->bytes += sizeof code;
	for (uint64_t block = code.start >> BLOCK_BITS; block <= (code.end - 1) >> BLOCK_BITS;
	     block++)
		add_to_block(codes, block, (uint32_t)codes->all.count - 1);
	return array_last(&codes->all);
}

/* A frame that is to be deoptimized is made to return to an exit at the end of its code. The exit's
 * entry has where it would have returned to. */
static int64_t offset_of_call(const struct v8_layout *layout, const struct v8_code *code,
			      int64_t return_offset)
{
	enum { ENTRY_WORDS = 3, PC = 2, EXIT_SIZE = 4 };
	int64_t exits =
		v8_integer(element(code->deopt_data, layout->inlinings_index + EXITS_START));

	if (exits <= 0 || return_offset < exits)
		return return_offset - 1;

	uint64_t exit = (uint64_t)(return_offset - exits) / EXIT_SIZE;
	int64_t original = v8_integer(element(
		code->deopt_data, layout->inlinings_index + FIRST_EXIT + exit * ENTRY_WORDS + PC));

	return original < exits ? original - 1 : -1;
}

static uint32_t find_place(struct v8_codes *codes, const struct v8_code *code, int64_t offset)
{
	struct v8_position positions[MOST_SOURCE_FRAMES];
	size_t count = 1, inlinings = code->inlinings.left / INLINING_SIZE;
	uint32_t place = 0;

	if (inlinings && !code->positions.left)
		return PLACE_CUT;
	for (positions[0] = v8_position_at(code->positions, offset);
	     positions[count - 1].inlining >= 0; count++) {
		size_t inlining = (size_t)positions[count - 1].inlining;

		if (inlining >= inlinings || count == COUNT_OF(positions))
			return PLACE_CUT;
		positions[count] = v8_position_unpack(element(code->inlinings, 2 * inlining));
	}
	while (count--) {
		int32_t inlining = positions[count].inlining;

		place = v8_functions_place(
			codes->functions, inlining < 0 ? &code->function : &code->inlined[inlining],
			positions[count].offset, place);
	}
	return place;
}

static const struct v8_function *function_of_literal(const struct v8_code *code, uint32_t literal)
{
	static const struct v8_function unknown;

	for (size_t i = 0; i < code->inlinings.left / INLINING_SIZE; i++)
		if (literal_of(code, i) == (int32_t)literal)
			return &code->inlined[i];
	return &unknown;
}

static int64_t position_of(struct v8_codes *codes, struct maglev_code *code,
			   const struct v8_translated_frame *frame)
{
	struct v8_heap *heap = codes->functions->heap;
	uint64_t words[5];

	if (frame->bytecode >= code->bytecodes.left / V8_WORD)
		return -1;

	struct cursor *positions = &code->positions[frame->bytecode];

	if (!positions->left &&
	    v8_read_object(heap, element(code->bytecodes, frame->bytecode), words,
			   COUNT_OF(words)) == heap->layout->bytecode_type)
		*positions =
			copy_array(codes, words[heap->layout->positions_in_bytecode / V8_WORD], 1);
	return v8_position_at(*positions, frame->bytecode_offset).offset;
}

static uint32_t find_maglev_place(struct v8_codes *codes, const struct v8_code *code,
				  uint64_t offset, bool after_call)
{
	struct v8_translated_frame frames[MOST_SOURCE_FRAMES];
	int count = v8_maglev_frames_at(&code->maglev->tables, offset, after_call, frames,
					COUNT_OF(frames));
	uint32_t place = 0;

	if (count < 0 && code->inlinings.left)
		return PLACE_CUT;
	for (int i = 0; i < count; i++)
		place = v8_functions_place(codes->functions,
					   i ? function_of_literal(code, frames[i].function)
					     : &code->function,
					   position_of(codes, code->maglev, &frames[i]), place);
	return place ? place : v8_functions_place(codes->functions, &code->function, -1, 0);
}

static uint32_t place_at(struct v8_codes *codes, struct v8_code *code, uint64_t pc, bool after_call)
{
	uint32_t *place = map_slot(&codes->place_by_address, pc,
				   (uint32_t)(code - codes->all.items) << 1 | after_call);
	int64_t offset = (int64_t)(pc - code->start);

	if (*place != MAP_ABSENT)
		return *place;
	codes->bytes += sizeof(struct map_slot);
	if (code->maglev)
		return *place = find_maglev_place(codes, code, (uint64_t)offset, after_call);
	if (after_call &&
	    (offset = offset_of_call(codes->functions->heap->layout, code, offset)) < 0)
		return *place = PLACE_CUT;
	return *place = find_place(codes, code, offset);
}

void v8_codes_forget(struct v8_codes *codes)
{
	map_free(&codes->by_block);
	map_free(&codes->missing);
	map_free(&codes->place_by_address);
	array_free(&codes->all);
	arena_free(&codes->arena);
	codes->bytes = 0;
}

/* Some of it may have been moving while it was read, so after a failure it is read again. */
uint32_t v8_codes_place(struct v8_codes *codes, struct v8_code *code, uint64_t pc, bool after_call)
{
	uint32_t place = place_at(codes, code, pc, after_call);

	if (place == PLACE_CUT && code->read_in != codes->functions->heap->v8->context->era)
		v8_code_doubt(code);
	return place;
}
