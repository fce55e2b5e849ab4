#include "binary/symbols/symbolize.h"

#include "base/text.h"
#include "binary/dwarf/debug_info.h"
#include "binary/dwarf/frame_cache.h"
#include "binary/elf/demangle.h"
#include "binary/elf/plt.h"
#include "binary/files/catalog_state.h"
#include "binary/files/locate.h"
#include "binary/go/go_table.h"
#include "binary/image/image.h"
#include "binary/symbols/folding.h"

struct symbolizer {
	bool has_opened_cache, has_opened_dwarf;
	struct frame_cache *cache;
	struct debug_info *dwarf;
	/* By the addresses of their texts, and by where their symbols start. */
	struct interner declarations;
	struct map by_symbol;
	ARRAY(const struct function *) declared, of_symbols;
};

static struct symbolizer *names_of(struct binary *binary)
{
	if (!binary->symbolizer)
		binary->symbolizer = allocate_zeroed(1, sizeof *binary->symbolizer);
	return binary->symbolizer;
}

static const struct function *declared_function(struct binary *binary,
						const struct declaration *declared)
{
	struct symbolizer *names = names_of(binary);

	if (!declared->name)
		return NULL;

	uint32_t index = intern(&names->declarations, declared, sizeof *declared);

	if (index == names->declared.count)
		array_push(&names->declared, functions_find(binary, declared, 0));
	return names->declared.items[index];
}

/* Without DWARF, only addresses tell some functions apart. But a compiler makes several symbols of
 * one function, Go does too, and a runtime compiles one again and again. */
static bool goes_by_address(struct binary *binary, const struct symbol *symbol)
{
	if (binary_is_a_runtimes(binary) || image_go_table(binary))
		return false;
	if (demangle_is_rust(symbol->name) || !demangle_applies_to(symbol->name))
		return true;
	return symbol->binding == BINDING_LOCAL && !strchr(symbol->name, '.');
}

/* `declared` is what the DWARF says of it, or NULL. */
static const struct function *function_of_symbol(struct binary *binary, const struct symbol *symbol,
						 const struct declaration *declared)
{
	struct symbolizer *names = names_of(binary);
	const struct symbols *symbols = symbols_of(binary);
	uint32_t index = map_number(&names->by_symbol, symbol->start, 0, names->of_symbols.count);

	if (index < names->of_symbols.count)
		return names->of_symbols.items[index];

	const struct folding folding = { &symbols->table, symbols->linker_can_fold,
					 binary->catalog->settings.keep_mangled };
	struct declaration facts = { .name = folding_name(&folding, symbol, &binary->arena) };
	uint64_t address = 0;

	if (!facts.name && declared) {
		facts = *declared;
		facts.name = symbol->name;
		facts.scope = NULL;
	} else if (!facts.name) {
		facts.name = symbol->name;
		facts.file =
			symbol->source ? symbols->table.sources.items[symbol->source - 1] : NULL;
		address = goes_by_address(binary, symbol) ? symbol->start : 0;
	}
	array_push(&names->of_symbols, functions_find(binary, &facts, address));
	return *array_last(&names->of_symbols);
}

static void set_function(struct frame *frame, const struct function *function)
{
	frame->identity = function;
	frame->function = function ? function->shown : NULL;
}

static bool name_stub(struct binary *binary, uint64_t address, struct frame *frame)
{
	const struct elf_file *code =
		binary->kind == BINARY_FILE ? locate_part(binary, PART_CODE) : NULL;
	struct plt_target target;
	struct stub stub;

	if (!code || !image_follow_stub(binary, address, &stub))
		return false;
	frame->symbol_offset = address - stub.start;
	frame->function = ".plt";
	if (!image_follow_stub(binary, stub.start, &stub) || !plt_find_target(code, &stub, &target))
		return true;

	const struct symbol *resolver =
		target.symbol ? NULL : symbols_find(binary, target.resolver);
	const char *name = resolver ? resolver->name : target.symbol;

	if (name)
		set_function(
			frame,
			declared_function(binary, &(struct declaration){
							  .name = arena_format(&binary->arena,
									       "%s@plt", name) }));
	return true;
}

/* `declared` is what the DWARF says of the function there, or NULL. */
static struct frame outer_frame(struct binary *binary, uint64_t address,
				const struct declaration *declared)
{
	const struct symbol *symbol = symbols_find(binary, address);
	struct frame frame = { 0 };

	if ((!symbol || symbol->unsized) && name_stub(binary, address, &frame))
		return frame;
	if (!symbol && !locate_part(binary, PART_SYMBOLS) && symbols_download(binary))
		symbol = symbols_find(binary, address);
	if (symbol) {
		set_function(&frame, function_of_symbol(binary, symbol, declared));
		frame.symbol_offset = address - symbol->start;
	} else if (declared) {
		set_function(&frame, declared_function(binary, declared));
	} else {
		uint64_t start = image_listed_start(binary, address);

		frame.has_bounds = start;
		frame.symbol_offset = start ? address - start : 0;
	}
	return frame;
}

/* A live binary's file may be closed before its frames are done with. */
static const char *lasting_path(struct binary *binary, const char *path)
{
	return text_printable(&binary->arena, binary->catalog->settings.live
						      ? arena_copy_string(&binary->arena, path)
						      : path);
}

static void find_source(struct binary *binary, uint64_t address, bool with_lines,
			struct source_frames *found)
{
	struct symbolizer *names = names_of(binary);

	if (!binary_has_file_offsets(binary) && binary->kind != BINARY_KERNEL)
		return;
	if (go_table_frames(image_go_table(binary), address, with_lines, found))
		return;
	address -= symbols_of(binary)->vmlinux_shift;
	if (!names->has_opened_cache)
		names->cache = frame_cache_open(locate_part(binary, PART_DWARF));
	names->has_opened_cache = true;
	if (frame_cache_find(names->cache, address, with_lines, found))
		return;
	if (!names->has_opened_dwarf)
		names->dwarf = debug_info_open(binary);
	names->has_opened_dwarf = true;
	if (names->dwarf && debug_info_frames(names->dwarf, address, with_lines, found))
		frame_cache_add(names->cache, address, with_lines, found);
}

struct frame_list symbolize(struct binary *binary, uint64_t offset, struct name_detail detail)
{
	static const struct frame unknown = { 0 };
	struct source_frames sources; /* large, so only its count is set */
	const struct source_frame *source = sources.items;
	uint64_t address;

	if (!symbols_address_of(binary, offset, &address))
		return (struct frame_list){ &unknown, 1 };

	sources.count = 0;
	if (detail.inlines || detail.lines) {
		symbols_download(binary);
		find_source(binary, address, detail.lines, &sources);
	}

	size_t found = sources.count;
	const struct declaration *declared =
		found && source[found - 1].function.name ? &source[found - 1].function : NULL;
	struct frame outer = outer_frame(binary, address, declared);
	size_t count = detail.inlines && found ? found : 1;
	struct frame *frames = arena_allocate(&binary->arena, count * sizeof *frames);

	for (size_t i = 0; i < count; i++) {
		frames[i] = outer;
		if (i + 1 < count) {
			set_function(&frames[i], declared_function(binary, &source[i].function));
			frames[i].inlined = true;
		}
		if (found && source[i].file) {
			frames[i].file = lasting_path(binary, source[i].file);
			frames[i].line = source[i].line;
		}
	}
	return (struct frame_list){ frames, count };
}

struct frame_list symbolize_as(struct binary *binary, const char *stored, uint64_t symbol_offset)
{
	struct frame frame = { .symbol_offset = stored ? symbol_offset : 0 };

	if (stored)
		set_function(&frame,
			     functions_find(binary, &(struct declaration){ .name = stored }, 0));
	return (struct frame_list){ arena_copy(&binary->arena, &frame, sizeof frame), 1 };
}

struct frame_list symbolize_from_source(struct binary *binary, const struct source_frames *sources,
					struct name_detail detail)
{
	size_t count = detail.inlines ? sources->count : 1;
	const struct source_frame *source = sources->items + sources->count - count;
	struct frame *frames = arena_allocate(&binary->arena, count * sizeof *frames);

	for (size_t i = 0; i < count; i++) {
		frames[i] = (struct frame){ .inlined = i + 1 < count };
		set_function(&frames[i], functions_find(binary, &source[i].function, 0));
		if (detail.lines && source[i].file) {
			frames[i].file = lasting_path(binary, source[i].file);
			frames[i].line = source[i].line;
		}
	}
	return (struct frame_list){ frames, count };
}

void symbolize_refresh(struct frame_list names)
{
	for (size_t i = 0; i < names.count; i++)
		if (names.frames[i].identity)
			set_function((struct frame *)&names.frames[i], names.frames[i].identity);
}

void symbolizer_free(struct symbolizer *names)
{
	if (!names)
		return;
	frame_cache_close(names->cache);
	debug_info_free(names->dwarf);
	interner_free(&names->declarations);
	map_free(&names->by_symbol);
	array_free(&names->declared);
	array_free(&names->of_symbols);
	free(names);
}
