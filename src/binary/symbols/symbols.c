#include "binary/symbols/symbols.h"

#include "base/file.h"
#include "base/running_kernel.h"
#include "binary/elf/elf_symbols.h"
#include "binary/files/catalog_state.h"
#include "binary/files/locate.h"
#include "binary/image/image.h"
#include "binary/jit/perf_map.h"
#include "binary/symbols/folding.h"

static void add_file_symbols(struct symbols *symbols, struct binary *binary)
{
	const struct elf_file *full = locate_part(binary, PART_SYMBOLS);
	const struct elf_file *code = locate_part(binary, PART_CODE);

	symbols->linker_can_fold = folding_is_possible_in(code);
	if (!full && code)
		full = symbols->embedded_symbols = elf_symbols_unpack_embedded(code);
#ifndef HAVE_LZMA
	if (!full && elf_file_has_section(code, ".gnu_debugdata"))
		binary->problem =
			"this plumb was built without MiniDebugInfo; liblzma-dev enables it";
#endif
	if (full)
		elf_symbols_add(&symbols->table, full, SHT_SYMTAB, code);
	else
		go_table_add_symbols(image_go_table(binary), &symbols->table);
	if (code)
		elf_symbols_add(&symbols->table, code, SHT_DYNSYM, code);
}

/* It must know all the places that add_file_symbols does. */
bool symbols_rule_out(struct binary *binary, uint64_t address)
{
	const struct elf_file *code = locate_part(binary, PART_CODE);

	return !binary->symbols && !locate_part(binary, PART_SYMBOLS) && !image_go_table(binary) &&
	       !elf_file_has_section(code, ".gnu_debugdata") && !elf_symbols_export(code, address);
}

static void add_kernel_symbols(struct symbols *symbols, struct binary *binary)
{
	const struct catalog_settings *settings = &binary->catalog->settings;
	const struct elf_file *vmlinux = locate_part(binary, PART_SYMBOLS);
	uint64_t reference =
		vmlinux ? elf_symbols_address_of(vmlinux, kallsyms_reference_symbol(binary)) : 0;

	if (reference)
		symbols->vmlinux_shift = binary->origin.file_offset - reference;
	if (!vmlinux || settings->kallsyms) {
		kernel_symbols_open(&symbols->of_kallsyms, binary);
		return;
	}
	elf_symbols_add(&symbols->table, vmlinux, SHT_SYMTAB, vmlinux);
	array_for_each (symbol, &symbols->table.symbols) {
		symbol->start += symbols->vmlinux_shift;
		symbol->end += symbols->vmlinux_shift;
	}
}

static bool read_jit_file(struct binary *binary, struct buffer *contents)
{
	int fd = locate_open_jit_file(binary);
	bool was_read = fd >= 0 && file_read_rest(fd, contents);

	file_close(fd);
	return was_read;
}

struct symbols *symbols_of(struct binary *binary)
{
	if (binary->symbols)
		return binary->symbols;

	struct symbols *symbols = binary->symbols = allocate_zeroed(1, sizeof *symbols);

	switch (binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		add_file_symbols(symbols, binary);
		break;
	case BINARY_KERNEL:
		add_kernel_symbols(symbols, binary);
		break;
	case BINARY_MODULE:
		kallsyms_add_symbols(&symbols->table, binary);
		break;
	case BINARY_GENERATED:
		if (read_jit_file(binary, &symbols->jit_file))
			perf_map_add_symbols(&symbols->table, &symbols->jit_file);
		break;
	case BINARY_JITDUMP:
		if (!read_jit_file(binary, &symbols->jit_file) ||
		    !jitdump_parse(
			    cursor_over(symbols->jit_file.items, symbols->jit_file.count, false),
			    &symbols->table, &symbols->jit_loads))
			binary->problem = arena_format(&binary->arena,
						       "%s was not found, or is not a jitdump",
						       binary->long_name);
		break;
	case BINARY_LANGUAGE:
		break;
	}
	symbol_table_finish(&symbols->table);
	return symbols;
}

bool symbols_address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	*address = offset;
	return !binary_has_file_offsets(binary) || image_address_of(binary, offset, address);
}

const struct symbol *symbols_find(struct binary *binary, uint64_t address)
{
	struct symbols *symbols = symbols_of(binary);
	const struct symbol *symbol = symbols->of_kallsyms.kallsyms
					      ? kernel_symbols_find(&symbols->of_kallsyms, address)
					      : symbol_table_find(&symbols->table, address);

	/* What follows a symbol without a size may be a function whose own symbol was stripped. */
	if (symbol && symbol->unsized && image_next_function(binary, symbol->start) <= address)
		return NULL;
	return symbol;
}

const struct symbol *symbols_find_variable(struct binary *binary, uint64_t address)
{
	struct symbols *symbols = symbols_of(binary);

	if (!symbols->has_variables) {
		elf_symbols_add_variables(&symbols->variables, locate_part(binary, PART_SYMBOLS),
					  SHT_SYMTAB);
		elf_symbols_add_variables(&symbols->variables, locate_part(binary, PART_CODE),
					  SHT_DYNSYM);
		symbol_table_finish(&symbols->variables);
		symbols->has_variables = true;
	}
	return symbol_table_find(&symbols->variables, address);
}

/* The names that were given from the old table stay as they are. */
static void take_downloaded_symbols(struct binary *binary)
{
	struct symbols *symbols = binary->symbols;

	if (!symbols || !locate_part(binary, PART_SYMBOLS) || symbols->embedded_symbols)
		return;
	symbol_table_free(&symbols->table);
	add_file_symbols(symbols, binary);
	symbol_table_finish(&symbols->table);
}

bool symbols_download(struct binary *binary)
{
	bool has_come = binary->kind == BINARY_FILE && !image_go_table(binary) &&
			locate_download_debug_file(binary);

	if (has_come)
		take_downloaded_symbols(binary);
	return has_come;
}

struct symbol_place symbols_at(struct binary *binary, uint64_t offset)
{
	uint64_t address;
	const struct symbol *symbol =
		symbols_address_of(binary, offset, &address) ? symbols_find(binary, address) : NULL;

	return symbol ? (struct symbol_place){ symbol->name, address - symbol->start,
					       symbol->end - symbol->start, symbol->binding,
					       symbol->arm_mode }
		      : (struct symbol_place){ 0 };
}

/* A kernel's offsets are addresses. */
static bool find_in_vmlinux(struct binary *kernel, const struct elf_file *vmlinux, uint64_t *offset)
{
	uint64_t address = *offset - symbols_of(kernel)->vmlinux_shift;
	struct segments segments = { 0 };

	segments_read(&segments, vmlinux);

	const GElf_Phdr *segment = segments_holding(&segments, address);
	bool is_there = segment;

	if (segment)
		*offset = segment->p_offset + (address - segment->p_vaddr);
	segments_free(&segments);
	return is_there;
}

/* As in /proc, it lies beside the list of symbols. A cached list may be of another boot. */
static const struct elf_file *kcore_of(struct binary *binary)
{
	struct symbols *symbols = symbols_of(binary);
	const struct kallsyms_source source = kallsyms_source_of(binary->catalog);
	char *path = NULL;

	if (symbols->looked_for_kcore || !source.path || binary->problem)
		return symbols->kcore;
	symbols->looked_for_kcore = true;

	const struct build_id running = running_kernel_build_id();

	if (!source.is_from_cache) {
		path = locate_beside(source.path, "kcore");
		symbols->kcore_shift = kallsyms_shift_of(binary);
	} else if (binary->kind == BINARY_KERNEL && build_id_equals(&running, &source.kernel_id)) {
		uint64_t start = running_kernel_address_of(kallsyms_reference_symbol(binary));

		path = start ? copy_string("/proc/kcore") : NULL;
		symbols->kcore_shift = binary->origin.file_offset - start;
	}
	symbols->kcore = path ? elf_file_open(path, ELF_COPIED) : NULL;
	free(path);
	return symbols->kcore;
}

static struct cursor read_kcore(struct binary *binary, uint64_t offset, uint64_t size)
{
	const struct elf_file *kcore = kcore_of(binary);
	uint64_t address = offset - symbols_of(binary)->kcore_shift;
	struct segments segments = { 0 };
	struct cursor code = { 0 };

	if (kcore)
		segments_read(&segments, kcore);

	const GElf_Phdr *segment = segments_holding(&segments, address);

	if (segment) {
		void *bytes = arena_allocate(&binary->arena, (size_t)size);

		code = cursor_over(bytes,
				   elf_file_read(kcore,
						 segment->p_offset + (address - segment->p_vaddr),
						 bytes, (size_t)size),
				   false);
	}
	segments_free(&segments);
	return code;
}

const GElf_Ehdr *symbols_code_header(struct binary *binary)
{
	const struct elf_file *file =
		binary->kind == BINARY_MODULE ? NULL : locate_part(binary, PART_CODE);

	return file ? &file->header : &kcore_of(binary)->header;
}

struct cursor symbols_code_at(struct binary *binary, uint64_t offset, uint64_t size)
{
	bool has_file = binary_has_file_offsets(binary) || binary->kind == BINARY_KERNEL;
	const struct elf_file *code = has_file ? locate_part(binary, PART_CODE) : NULL;

	if (!code && binary_is_in_kernel(binary))
		return read_kcore(binary, offset, size);
	if (!code || (binary->kind == BINARY_KERNEL && !find_in_vmlinux(binary, code, &offset)) ||
	    offset >= (uint64_t)code->status.st_size)
		return (struct cursor){ 0 };

	uint64_t rest = (uint64_t)code->status.st_size - offset;

	return elf_file_bytes(code, offset, size < rest ? size : rest);
}

const struct jit_loads *symbols_jit_loads(struct binary *binary)
{
	return &symbols_of(binary)->jit_loads;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	symbol_table_free(&symbols->table);
	symbol_table_free(&symbols->variables);
	kernel_symbols_free(&symbols->of_kallsyms);
	elf_file_close(symbols->embedded_symbols);
	elf_file_close(symbols->kcore);
	array_free(&symbols->jit_file);
	array_free(&symbols->jit_loads);
	free(symbols);
}
