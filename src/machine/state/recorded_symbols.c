#include "machine/state/recorded_symbols.h"

#include "base/text.h"
#include "binary/elf/demangle.h"

void recorded_symbols_start(struct recorded_symbols *names, const struct recording *recording,
			    bool keep_mangled)
{
	names->keep_mangled = keep_mangled;
	array_for_each (list, &recording->symbol_lists)
		if (intern(&names->paths, list->path, path_significant_length(list->path)) ==
		    names->lists.count)
			array_push(&names->lists, *list);
}

const struct symbol_list *recorded_symbols_list(const struct recorded_symbols *names,
						const char *path)
{
	uint32_t index = interner_find(&names->paths, path, path_significant_length(path));

	return index == MAP_ABSENT ? NULL : &names->lists.items[index];
}

struct carried_source *recorded_symbols_source(struct recorded_symbols *names,
					       const struct binary *binary)
{
	array_grow_zeroed(&names->by_binary, binary->id + (size_t)1);
	return &names->by_binary.items[binary->id];
}

struct symbol_place carried_symbols_at(const struct recorded_symbols *names,
				       const struct binary *binary, uint64_t offset)
{
	if (!recorded_symbols_cover(names, binary))
		return (struct symbol_place){ 0 };

	const struct carried_source *source = &names->by_binary.items[binary->id];
	const struct symbol_list *list = source->list;
	uint64_t mapped_at =
		binary_has_file_offsets(binary) ? binary->origin.file_offset : binary->origin.start;

	if (source->is_one_function)
		return (struct symbol_place){ .name = binary->origin.path,
					      .offset = offset - mapped_at };

	uint64_t address = offset + list->shift - (list->is_relative ? mapped_at : 0);
	const struct range *range = range_index_find(&list->ranges, address);

	return range ? (struct symbol_place){ .name = list->names.items[range->value],
					      .offset = address - range->start }
		     : (struct symbol_place){ 0 };
}

struct frame_list recorded_symbols_describe(struct recorded_symbols *names,
					    const struct binary *binary, uint64_t offset)
{
	struct symbol_place symbol = carried_symbols_at(names, binary, offset);

	if (!symbol.name)
		return (struct frame_list){ 0 };

	struct arena *arena = &names->by_binary.items[binary->id].arena;
	struct frame frame = {
		.function = text_printable(
			arena, names->keep_mangled ? symbol.name : demangle(arena, symbol.name)),
		.symbol_offset = symbol.offset,
	};

	return (struct frame_list){ arena_copy(arena, &frame, sizeof frame), 1 };
}

void recorded_symbols_free(struct recorded_symbols *names)
{
	array_for_each (source, &names->by_binary)
		arena_free(&source->arena);
	array_free(&names->by_binary);
	array_free(&names->lists);
	interner_free(&names->paths);
}
