#include "binary/names.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/catalog.h"
#include "binary/demangle.h"
#include "binary/elf_symbols.h"
#include "binary/folding.h"
#include "binary/frame_cache.h"
#include "binary/go_table.h"
#include "binary/image.h"
#include "binary/kallsyms.h"
#include "binary/locate.h"
#include "binary/perf_map.h"
#include "binary/plt.h"
#include "binary/segments.h"

struct names {
	struct symbol_table symbols;
	struct elf_file *embedded_symbols;
	struct buffer jit_file; /* a perf map or a jitdump */
	struct jit_loads jit_loads;
	uint64_t vmlinux_shift; /* from the addresses in the file to the recorded ones */
	bool has_opened_cache, has_opened_dwarf;
	struct frame_cache *cache;
	struct debug_info *dwarf;
	bool linker_can_fold;
	/* By the addresses of their texts, and by where their symbols start. */
	struct interner declarations;
	struct map by_symbol;
	ARRAY(const struct function *) declared, of_symbols;
};

static void add_file_symbols(struct names *names, struct binary *binary)
{
	const struct elf_file *full = locate_part(binary, PART_SYMBOLS);
	const struct elf_file *code = locate_part(binary, PART_CODE);

	names->linker_can_fold = folding_is_possible_in(code);
	if (!full && code)
		full = names->embedded_symbols = elf_symbols_unpack_embedded(code);
#ifndef HAVE_LZMA
	if (!full && elf_file_has_section(code, ".gnu_debugdata"))
		binary->problem =
			"this plumb was built without MiniDebugInfo; liblzma-dev enables it";
#endif
	if (full)
		elf_symbols_add(&names->symbols, full, SHT_SYMTAB, code);
	else
		go_table_add_symbols(image_go_table(binary), &names->symbols);
	if (code)
		elf_symbols_add(&names->symbols, code, SHT_DYNSYM, code);
}

/* It must know all the places that add_file_symbols does. */
bool names_search_rules_out(struct binary *binary, uint64_t address)
{
	const struct elf_file *code = locate_part(binary, PART_CODE);

	return !binary->names && !locate_part(binary, PART_SYMBOLS) && !image_go_table(binary) &&
	       !elf_file_has_section(code, ".gnu_debugdata") && !elf_symbols_export(code, address);
}

static void add_kernel_symbols(struct names *names, struct binary *binary)
{
	const struct catalog_settings *settings = &binary->catalog->settings;
	const struct elf_file *vmlinux = locate_part(binary, PART_SYMBOLS);
	uint64_t reference =
		vmlinux ? elf_symbols_address_of(vmlinux, kallsyms_reference_symbol(binary)) : 0;

	if (reference)
		names->vmlinux_shift = binary->origin.file_offset - reference;
	if (!vmlinux || settings->kallsyms) {
		kallsyms_add_symbols(&names->symbols, binary);
		return;
	}
	elf_symbols_add(&names->symbols, vmlinux, SHT_SYMTAB, vmlinux);
	array_for_each (symbol, &names->symbols.symbols) {
		symbol->start += names->vmlinux_shift;
		symbol->end += names->vmlinux_shift;
	}
}

static bool read_jit_file(struct binary *binary, struct buffer *contents)
{
	int fd = locate_open_jit_file(binary);
	bool was_read = fd >= 0 && file_read_rest(fd, contents);

	file_close(fd);
	return was_read;
}

static struct names *names_of(struct binary *binary)
{
	if (binary->names)
		return binary->names;

	struct names *names = binary->names = allocate_zeroed(1, sizeof *names);

	switch (binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		add_file_symbols(names, binary);
		break;
	case BINARY_KERNEL:
		add_kernel_symbols(names, binary);
		break;
	case BINARY_MODULE:
		kallsyms_add_symbols(&names->symbols, binary);
		break;
	case BINARY_GENERATED:
		if (read_jit_file(binary, &names->jit_file))
			perf_map_add_symbols(&names->symbols, &names->jit_file);
		break;
	case BINARY_JITDUMP:
		if (!read_jit_file(binary, &names->jit_file) ||
		    !jitdump_parse(cursor_over(names->jit_file.items, names->jit_file.count, false),
				   &names->symbols, &names->jit_loads))
			binary->problem = arena_format(&binary->arena,
						       "%s was not found, or is not a jitdump",
						       binary->long_name);
		break;
	}
	symbol_table_finish(&names->symbols);
	return names;
}

static const struct function *declared_function(struct binary *binary,
						const struct declaration *declared)
{
	struct names *names = binary->names;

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
	struct names *names = binary->names;
	uint32_t index = map_number(&names->by_symbol, symbol->start, 0, names->of_symbols.count);

	if (index < names->of_symbols.count)
		return names->of_symbols.items[index];

	const struct folding folding = { &names->symbols, names->linker_can_fold,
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
			symbol->source ? names->symbols.sources.items[symbol->source - 1] : NULL;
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

/* The address in the terms of the binary's symbols. */
static bool address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	*address = offset;
	return !binary_has_file_offsets(binary) || image_address_of(binary, offset, address);
}

static const struct symbol *symbol_at(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(&names_of(binary)->symbols, address);

	/* What follows a symbol without a size may be a function whose own symbol was stripped. */
	if (symbol && symbol->unsized && image_next_function(binary, symbol->start) <= address)
		return NULL;
	return symbol;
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

	const struct symbol *resolver = target.symbol ? NULL : symbol_at(binary, target.resolver);
	const char *name = resolver ? resolver->name : target.symbol;

	if (name)
		set_function(
			frame,
			declared_function(binary, &(struct declaration){
							  .name = arena_format(&binary->arena,
									       "%s@plt", name) }));
	return true;
}

/* The names that were given from the old table stay as they are. */
static void take_downloaded_symbols(struct binary *binary)
{
	struct names *names = binary->names;

	if (!names || !locate_part(binary, PART_SYMBOLS) || names->embedded_symbols)
		return;
	symbol_table_free(&names->symbols);
	add_file_symbols(names, binary);
	symbol_table_finish(&names->symbols);
}

static bool download(struct binary *binary)
{
	bool has_come = binary->kind == BINARY_FILE && !image_go_table(binary) &&
			locate_download_debug_file(binary);

	if (has_come)
		take_downloaded_symbols(binary);
	return has_come;
}

/* `declared` is what the DWARF says of the function there, or NULL. */
static struct frame outer_frame(struct binary *binary, uint64_t address,
				const struct declaration *declared)
{
	const struct symbol *symbol = symbol_at(binary, address);
	struct frame frame = { 0 };

	if ((!symbol || symbol->unsized) && name_stub(binary, address, &frame))
		return frame;
	if (!symbol && !locate_part(binary, PART_SYMBOLS) && download(binary))
		symbol = symbol_at(binary, address);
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
	struct names *names = names_of(binary);

	if (!binary_has_file_offsets(binary) && binary->kind != BINARY_KERNEL)
		return;
	if (go_table_frames(image_go_table(binary), address, with_lines, found))
		return;
	address -= names->vmlinux_shift;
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

struct frame_list names_describe(struct binary *binary, uint64_t offset, struct name_detail detail)
{
	static const struct frame unknown = { 0 };
	struct source_frames sources; /* large, so only its count is set */
	const struct source_frame *source = sources.items;
	uint64_t address;

	if (!address_of(binary, offset, &address))
		return (struct frame_list){ &unknown, 1 };

	sources.count = 0;
	if (detail.inlines || detail.lines) {
		download(binary);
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

struct frame_list names_of_one_function(struct binary *binary, const char *stored,
					uint64_t symbol_offset)
{
	struct frame frame = { .symbol_offset = stored ? symbol_offset : 0 };

	if (stored)
		set_function(&frame,
			     functions_find(binary, &(struct declaration){ .name = stored }, 0));
	return (struct frame_list){ arena_copy(&binary->arena, &frame, sizeof frame), 1 };
}

void names_refresh(struct frame_list names)
{
	for (size_t i = 0; i < names.count; i++)
		if (names.frames[i].identity)
			set_function((struct frame *)&names.frames[i], names.frames[i].identity);
}

struct symbol_place names_symbol_at(struct binary *binary, uint64_t offset)
{
	uint64_t address;
	const struct symbol *symbol =
		address_of(binary, offset, &address) ? symbol_at(binary, address) : NULL;

	return symbol ? (struct symbol_place){ symbol->name, address - symbol->start,
					       symbol->end - symbol->start, symbol->binding,
					       symbol->arm_mode }
		      : (struct symbol_place){ 0 };
}

/* A kernel's offsets are addresses. */
static bool find_in_vmlinux(struct binary *kernel, const struct elf_file *vmlinux, uint64_t *offset)
{
	uint64_t address = *offset - names_of(kernel)->vmlinux_shift;
	struct segments segments = { 0 };

	segments_read(&segments, vmlinux);

	const GElf_Phdr *segment = segments_holding(&segments, address);
	bool is_there = segment;

	if (segment)
		*offset = segment->p_offset + (address - segment->p_vaddr);
	segments_free(&segments);
	return is_there;
}

struct cursor names_code_at(struct binary *binary, uint64_t offset, uint64_t size)
{
	bool has_file = binary_has_file_offsets(binary) || binary->kind == BINARY_KERNEL;
	const struct elf_file *code = has_file ? locate_part(binary, PART_CODE) : NULL;

	if (!code || (binary->kind == BINARY_KERNEL && !find_in_vmlinux(binary, code, &offset)) ||
	    offset >= (uint64_t)code->status.st_size)
		return (struct cursor){ 0 };

	uint64_t rest = (uint64_t)code->status.st_size - offset;

	return elf_file_bytes(code, offset, size < rest ? size : rest);
}

const struct jit_loads *names_jit_loads(struct binary *binary)
{
	return &names_of(binary)->jit_loads;
}

void names_free(struct names *names)
{
	if (!names)
		return;
	symbol_table_free(&names->symbols);
	elf_file_close(names->embedded_symbols);
	array_free(&names->jit_file);
	array_free(&names->jit_loads);
	frame_cache_close(names->cache);
	debug_info_free(names->dwarf);
	interner_free(&names->declarations);
	map_free(&names->by_symbol);
	array_free(&names->declared);
	array_free(&names->of_symbols);
	free(names);
}
