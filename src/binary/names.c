#include "binary/names.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/catalog.h"
#include "binary/demangle.h"
#include "binary/elf_symbols.h"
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
	/* Names as shown, by the address of the name as stored. Inlining repeats them a lot. */
	struct map shown_by_stored;
	ARRAY(const char *) shown;
};

static void add_file_symbols(struct names *names, struct binary *binary)
{
	const struct elf_file *full = locate_part(binary, PART_SYMBOLS);
	const struct elf_file *code = locate_part(binary, PART_CODE);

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
		if (file_read(locate_jit_file(binary), &names->jit_file))
			perf_map_add_symbols(&names->symbols, &names->jit_file);
		break;
	case BINARY_JITDUMP:
		if (!file_read(locate_jit_file(binary), &names->jit_file) ||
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

static const char *show(struct binary *binary, const char *stored)
{
	struct names *names = binary->names;

	if (!stored)
		return NULL;

	uint32_t *index = map_slot(&names->shown_by_stored, (uintptr_t)stored, 0);

	if (*index == MAP_ABSENT) {
		const char *name = binary->catalog->settings.keep_mangled
					   ? stored
					   : demangle(&binary->arena, stored);

#ifndef HAVE_LIBIBERTY
		if (!binary->catalog->settings.keep_mangled && demangle_applies_to(stored))
			binary->problem =
				"this plumb was built without a demangler; libiberty-dev enables it";
#endif
		*index = (uint32_t)names->shown.count;
		array_push(&names->shown, text_printable(&binary->arena, name));
	}
	return names->shown.items[*index];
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
		frame->function = show(binary, arena_format(&binary->arena, "%s@plt", name));
	return true;
}

static struct frame symbol_frame(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_at(binary, address);
	struct frame frame = { 0 };

	if ((!symbol || symbol->unsized) && name_stub(binary, address, &frame))
		return frame;
	if (symbol) {
		frame.function = show(binary, symbol->name);
		frame.symbol_offset = address - symbol->start;
	}
	return frame;
}

static void find_source(struct binary *binary, uint64_t address, bool with_lines,
			struct source_frames *found)
{
	struct names *names = binary->names;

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

	struct frame outer = symbol_frame(binary, address);

	sources.count = 0;
	if (detail.inlines || detail.lines)
		find_source(binary, address, detail.lines, &sources);

	size_t found = sources.count;
	size_t count = detail.inlines && found ? found : 1;
	struct frame *frames = arena_allocate(&binary->arena, count * sizeof *frames);

	if (found && !outer.function)
		outer.function = show(binary, source[found - 1].function);
	for (size_t i = 0; i < count; i++) {
		frames[i] = outer;
		if (i + 1 < count) {
			frames[i].function = show(binary, source[i].function);
			frames[i].inlined = true;
		}
		if (found && source[i].file) {
			frames[i].file = text_printable(&binary->arena, source[i].file);
			frames[i].line = source[i].line;
		}
	}
	return (struct frame_list){ frames, count };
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
	map_free(&names->shown_by_stored);
	array_free(&names->shown);
	free(names);
}
