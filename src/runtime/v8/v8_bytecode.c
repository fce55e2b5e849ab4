#include "runtime/v8/v8_bytecode.h"

#include "binary/elf/elf_symbols.h"

enum { LONGEST_BYTECODE = 1 << 20 };

struct v8_bytecode {
	uint64_t address; /* 0 for a function that is built in */
	uint64_t read_in, era; /* in which its function was first and last seen to be there */
	struct v8_function function;
	struct cursor positions, instructions;
};

static void read_tables(struct v8_bytecodes *bytecodes, struct v8_bytecode *bytecode)
{
	struct v8_heap *heap = bytecodes->functions->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t words[5];

	v8_read_object(heap, bytecode->address, words, COUNT_OF(words));
	bytecode->positions = v8_copy_array(heap, words[layout->positions_in_bytecode / V8_WORD], 1,
					    &bytecodes->arena);

	size_t size = size_min((uint32_t)v8_integer(words[1]), LONGEST_BYTECODE);
	void *copy = arena_allocate(&bytecodes->arena, size + 1);

	if (runtime_read(heap->v8, bytecode->address - 1 + layout->bytecode_start, copy, size))
		bytecode->instructions = cursor_over(copy, size, false);
	bytecodes->bytes += sizeof *bytecode + size + bytecode->positions.left;
}

static uint32_t read_bytecode(struct v8_bytecodes *bytecodes, uint64_t shared,
			      const struct v8_frame *frame)
{
	uint64_t era = bytecodes->functions->heap->v8->context->era;
	struct v8_bytecode bytecode = { .read_in = era, .era = era };

	if (!v8_functions_read(bytecodes->functions, shared, &bytecode.function, &bytecode.address))
		return MAP_ABSENT;
	/* Optimized code that has called a builtin without a frame has no bytecode in its own. */
	if ((frame->note && !v8_function_is(&bytecode.function, frame->note)) ||
	    (bytecode.function.script && bytecode.address != frame->bytecode))
		return MAP_ABSENT;
	if (bytecode.function.script)
		read_tables(bytecodes, &bytecode);
	else
		bytecode.address = 0;
	array_push(&bytecodes->all, bytecode);
	return (uint32_t)bytecodes->all.count - 1;
}

static bool fits(const struct v8_bytecodes *bytecodes, uint32_t index, const struct v8_frame *frame)
{
	uint64_t address = index == MAP_ABSENT ? 0 : bytecodes->all.items[index].address;

	return index != MAP_ABSENT && (!address || address == frame->bytecode);
}

static uint32_t find_by_note(struct v8_bytecodes *bytecodes, const struct v8_frame *frame)
{
	const struct v8_frame_note *note = frame->note;
	uint32_t index = map_get(&bytecodes->by_note, note->identity, (uint32_t)note->shared);

	if (fits(bytecodes, index, frame))
		return index;
	if ((index = read_bytecode(bytecodes, note->shared, frame)) != MAP_ABSENT)
		*map_slot(&bytecodes->by_note, note->identity, (uint32_t)note->shared) = index;
	return index;
}

/* Once the process has ended, what was read before still stands. */
static bool still_holds(struct v8_bytecodes *bytecodes, struct v8_bytecode *bytecode)
{
	struct runtime *v8 = bytecodes->functions->heap->v8;
	const struct v8_frame_note *note = &bytecode->function.note;
	struct v8_function now;
	uint64_t address;

	if (bytecode->era != v8->context->era &&
	    (v8_functions_read(bytecodes->functions, note->shared, &now, &address)
		     ? !v8_function_is(&now, note) || address != bytecode->address
		     : !v8->has_ended))
		return false;
	bytecode->era = v8->context->era;
	return true;
}

/* Without a note, the function object must be read as it is now. It may have moved by then, so what
 * is known of the bytecode goes first. */
static uint32_t find_without_note(struct v8_bytecodes *bytecodes, const struct v8_frame *frame)
{
	struct v8_heap *heap = bytecodes->functions->heap;
	uint32_t era = (uint32_t)heap->v8->context->era;
	uint32_t index = map_get(&bytecodes->by_address, frame->bytecode, 0);

	if (index != MAP_ABSENT && still_holds(bytecodes, &bytecodes->all.items[index]))
		return index;
	if ((index = map_get(&bytecodes->by_address, frame->function, era)) != MAP_ABSENT)
		return index;
	index = read_bytecode(
		bytecodes, v8_field(heap, frame->function, heap->layout->hint.shared_in_function),
		frame);
	if (index == MAP_ABSENT)
		return index;
	if (bytecodes->all.items[index].address)
		*map_slot(&bytecodes->by_address, frame->bytecode, 0) = index;
	else
		*map_slot(&bytecodes->by_address, frame->function, era) = index;
	bytecodes->bytes += sizeof(struct v8_bytecode);
	return index;
}

/* Node 24 does not export them, so there a stripped binary's baseline frames have no lines. */
static const struct v8_bytecode_sizes *sizes_of_bytecodes(struct v8_bytecodes *bytecodes)
{
	static const char name[] = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";
	const struct v8_heap *heap = bytecodes->functions->heap;
	const struct loaded_binary *loaded = &heap->v8->loaded;
	struct v8_bytecode_sizes *sizes = &bytecodes->sizes;

	if (bytecodes->has_looked_for_sizes)
		return sizes;
	bytecodes->has_looked_for_sizes = true;

	uint64_t address = exports_find(&loaded->exports, name).address;

	if (!address)
		address = elf_symbols_address_of(loaded->exports.file, name);
	if (address && runtime_read(heap->v8, address + loaded->bias, sizes->rows,
				    3 * (size_t)heap->layout->bytecode_count))
		sizes->row_size = heap->layout->bytecode_count;
	return sizes;
}

uint32_t v8_bytecodes_place(struct v8_bytecodes *bytecodes, const struct v8_frame *frame)
{
	uint32_t index =
		frame->note ? find_by_note(bytecodes, frame) : find_without_note(bytecodes, frame);

	if (index == MAP_ABSENT)
		return PLACE_CUT;

	const struct v8_bytecode *bytecode = &bytecodes->all.items[index];

	if (!frame->note && v8_functions_may_mistake(bytecodes->functions, frame->function,
						     &bytecode->function, bytecode->read_in))
		return PLACE_CUT;

	int64_t offset = bytecode->address ? frame->offset : -1;
	uint32_t *place = map_slot(&bytecodes->place_by_offset,
				   (uint64_t)offset << 1 | (frame->baseline != NULL), index);

	if (*place != MAP_ABSENT)
		return *place;
	if (frame->baseline && offset >= 0)
		offset = v8_baseline_bytecode_at(frame->baseline->positions, bytecode->instructions,
						 sizes_of_bytecodes(bytecodes), (uint64_t)offset);
	bytecodes->bytes += sizeof(struct map_slot);
	return *place = v8_functions_place(
		       bytecodes->functions, &bytecode->function,
		       offset < 0 ? -1 : v8_position_at(bytecode->positions, offset).offset, 0);
}

void v8_bytecodes_forget(struct v8_bytecodes *bytecodes)
{
	map_free(&bytecodes->by_note);
	map_free(&bytecodes->by_address);
	map_free(&bytecodes->place_by_offset);
	array_free(&bytecodes->all);
	arena_free(&bytecodes->arena);
	bytecodes->bytes = 0;
}
