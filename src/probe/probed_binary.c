#include "probe/probed_binary.h"

#include "base/file.h"
#include "base/running_kernel.h"
#include "binary/catalog/catalog.h"
#include "binary/dwarf/dwarf_files.h"
#include "binary/elf/demangle.h"
#include "binary/elf/elf_symbols.h"
#include "binary/files/locate.h"
#include "binary/symbols/symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

bool probed_binary_open(struct probed_binary *binary, const char *path, struct error *error)
{
	char real_path[PATH_MAX];

	/* The root of another mount namespace would be resolved away. */
	if (access(path, R_OK) != 0 ||
	    (!text_starts_with(path, "/proc/") && !realpath(path, real_path)))
		return fail(error, "cannot read the binary %s: %s", path, strerror(errno));
	binary->path = arena_copy_string(&binary->arena,
					 text_starts_with(path, "/proc/") ? path : real_path);

	struct elf_file *file = elf_file_open(binary->path, ELF_COPIED);

	if (file) {
		binary->catalog = catalog_new(&(struct catalog_settings){ 0 });
		binary->binary = catalog_find(binary->catalog,
					      &(struct mapped_file){ .path = binary->path,
								     .build_id = file->build_id,
								     .executable = true });
		binary->code = binary->binary ? locate_part(binary->binary, PART_CODE) : NULL;
		elf_file_close(file);
	}
	if (!binary->code)
		return fail(error, "%s is not an ELF binary", path);
	segments_read(&binary->segments, binary->code);
	return true;
}

static bool is_running_kernel(const char *path)
{
	struct elf_file *file = elf_file_open(path, ELF_MAPPED);
	struct build_id running = running_kernel_build_id();
	bool is_running = file && (!running.size || build_id_equals(&file->build_id, &running));

	elf_file_close(file);
	return is_running;
}

bool probed_binary_open_kernel(struct probed_binary *binary, const char *vmlinux,
			       const char *module, struct error *error)
{
	static const char *const places[][2] = { { "/usr/lib/debug/boot/vmlinux-", "" },
						 { "/usr/lib/debug/lib/modules/", "/vmlinux" },
						 { "/lib/modules/", "/build/vmlinux" },
						 { "/boot/vmlinux-", "" } };
	struct utsname host;

	binary->is_kernel = true;
	binary->module = module;
	if (vmlinux)
		return probed_binary_open(binary, vmlinux, error);
	uname(&host);
	for (size_t i = 0; !module && i < COUNT_OF(places); i++) {
		const char *path = arena_format(&binary->arena, "%s%s%s", places[i][0],
						host.release, places[i][1]);

		if (is_running_kernel(path))
			return probed_binary_open(binary, path, error);
	}
	return true;
}

Dwarf *probed_binary_dwarf(struct probed_binary *binary)
{
	if (binary->looked_for_dwarf || !binary->code)
		return binary->dwarf;
	binary->looked_for_dwarf = true;

	const struct elf_file *file = locate_part(binary->binary, PART_DWARF);

	if (!file || !(binary->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)))
		return NULL;
	dwarf_files_find_shared(binary->binary, file, binary->dwarf, &binary->shared_file);
	if (binary->shared_file &&
	    (binary->shared_dwarf = dwarf_begin_elf(binary->shared_file->elf, DWARF_C_READ, NULL)))
		dwarf_setalt(binary->dwarf, binary->shared_dwarf);
	binary->eh_frame = dwarf_getcfi_elf(binary->code->elf);
	return binary->dwarf;
}

uint64_t probed_binary_address_of(struct probed_binary *binary, const char *name)
{
	const struct elf_file *file =
		binary->code ? locate_part(binary->binary, PART_SYMBOLS) : NULL;

	return file ? elf_symbols_address_of(file, name) : 0;
}

bool probed_binary_offset_of(const struct probed_binary *binary, uint64_t address, uint64_t *offset)
{
	const GElf_Phdr *segment = segments_holding(&binary->segments, address);

	*offset = segment ? address - segment->p_vaddr + segment->p_offset : 0;
	return segment;
}

/* The kernel adds it to where the file would start, if all were mapped like the probe's code. */
int64_t probed_binary_static_offset(const struct probed_binary *binary, uint64_t site,
				    uint64_t address)
{
	uint64_t offset;

	probed_binary_offset_of(binary, site, &offset);
	return (int64_t)(address - site + offset);
}

static void list_kernel_functions(const char *module, struct interner *names)
{
	struct buffer text = { 0 };
	char *rest = file_read("/proc/kallsyms", &text) ? (char *)text.items : NULL;

	for (char *line; (line = text_next_item(&rest, "\n"));) {
		const char *words[4];

		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = text_next_item(&line, " \t[]");
		if (words[2] && strchr("tTwW", *words[1]) &&
		    (!module || (words[3] && text_equals(words[3], module))))
			intern_text(names, words[2]);
	}
	array_free(&text);
}

void probed_binary_list_functions(struct probed_binary *binary, struct interner *names)
{
	if (!binary->code) {
		list_kernel_functions(binary->module, names);
		return;
	}

	const struct elf_file *full = locate_part(binary->binary, PART_SYMBOLS);
	struct symbol_table table = { 0 };
	struct arena *arena = &binary->arena;

	if (full)
		elf_symbols_add(&table, full, SHT_SYMTAB, binary->code);
	elf_symbols_add(&table, binary->code, SHT_DYNSYM, binary->code);
	array_for_each (symbol, &table.symbols)
		if (*symbol->name && !strstr(symbol->name, ".cold"))
			intern_text(names,
				    demangle(arena, arena_copy_text(arena, symbol->name,
								    strcspn(symbol->name, "@"))));
	symbol_table_free(&table);
}

const char *probed_binary_describe(struct probed_binary *binary, uint64_t offset)
{
	struct symbol_place symbol = symbols_at(binary->binary, offset);
	const char *name = symbol.name ? demangle(&binary->arena, symbol.name) : NULL;

	return name && symbol.offset
		       ? arena_format(&binary->arena, "%s+%" PRIu64, name, symbol.offset)
		       : name;
}

void probed_binary_close(struct probed_binary *binary)
{
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_file_close(binary->shared_file);
	segments_free(&binary->segments);
	if (binary->catalog)
		catalog_free(binary->catalog);
	arena_free(&binary->arena);
}
