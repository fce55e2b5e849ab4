#include "binary/catalog/function_search.h"

#include "base/spelling.h"
#include "base/text.h"
#include "binary/catalog/catalog.h"
#include "binary/elf/demangle.h"
#include "binary/elf/elf_symbols.h"
#include "binary/elf/segments.h"
#include "binary/files/locate.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

struct search {
	const char *name;
	struct segments segments;
	struct offset_list *offsets;
	struct spelling spelling;
	bool is_indirect;
	struct arena arena;
};

static bool next_symbol(Elf_Data *symbols, int *index, GElf_Sym *symbol)
{
	return symbols && gelf_getsym(symbols, (*index)++, symbol);
}

/* The ELF symbol of a function that starts there, for what a symbol table leaves out. */
static GElf_Sym stored_symbol(const struct elf_file *file, const struct symbol *function)
{
	GElf_Sym symbol;

	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		bool is_table = section.header.sh_type == SHT_SYMTAB ||
				section.header.sh_type == SHT_DYNSYM;
		Elf_Data *symbols = is_table ? elf_getdata(section.handle, NULL) : NULL;

		for (int index = 0; next_symbol(symbols, &index, &symbol);)
			if (elf_strptr(file->elf, section.header.sh_link, symbol.st_name) ==
				    function->name &&
			    symbol.st_value - function->start <= 1)
				return symbol;
	}
	return (GElf_Sym){ 0 };
}

static void take(struct search *search, const struct elf_file *file, const struct symbol *function)
{
	GElf_Sym stored = stored_symbol(file, function);
	uint64_t address = function->start;

	if (GELF_ST_TYPE(stored.st_info) == STT_GNU_IFUNC) {
		search->is_indirect = true;
		return;
	}
	/* Calls from within the binary skip the first instructions. */
	if (file->header.e_machine == EM_PPC64)
		address += (uint64_t)PPC64_LOCAL_ENTRY_OFFSET(stored.st_other);

	const GElf_Phdr *segment = segments_holding(&search->segments, address);

	/* The kernel would put an ARM instruction into Thumb code. */
	if (!segment || !(segment->p_flags & PF_X) ||
	    (file->header.e_machine == EM_ARM && (stored.st_value & 1)))
		return;

	uint64_t offset = address - segment->p_vaddr + segment->p_offset;

	array_for_each (known, search->offsets)
		if (*known == offset)
			return;
	array_push(search->offsets, offset);
}

/* Before it is finished, a table still has every name for an address. */
static void search_table(struct search *search, const struct elf_file *file, uint32_t type,
			 const struct elf_file *code)
{
	struct symbol_table table = { 0 };

	if (file)
		elf_symbols_add(&table, file, type, code);
	array_for_each (symbol, &table.symbols) {
		const char *plain =
			arena_copy_text(&search->arena, symbol->name, strcspn(symbol->name, "@"));
		const char *shown = demangle(&search->arena, plain);

		/* The part that a compiler has moved aside is jumped to, not called. */
		if (text_equals(symbol->name, search->name) || text_equals(plain, search->name) ||
		    (text_equals(shown, search->name) && !strstr(plain, ".cold")))
			take(search, file, symbol);
		else if (text_starts_with(shown, search->name) &&
			 shown[strlen(search->name)] == '.')
			spelling_offer_as(&search->spelling, search->name, shown); /* f.isra.0 */
		else
			spelling_offer(&search->spelling, shown);
	}
	symbol_table_free(&table);
}

static void search_binary(struct search *search, const char *real_path, const struct elf_file *code)
{
	struct catalog *catalog = catalog_new(&(struct catalog_settings){ 0 });
	struct binary *binary =
		catalog_find(catalog, &(struct mapped_file){ .path = real_path,
							     .build_id = code->build_id,
							     .executable = true });
	const struct elf_file *full = locate_part(binary, PART_SYMBOLS);
	struct elf_file *embedded = full ? NULL : elf_symbols_unpack_embedded(code);

	segments_read(&search->segments, code);
	search_table(search, full ? full : embedded, SHT_SYMTAB, code);
	search_table(search, code, SHT_DYNSYM, code);
	segments_free(&search->segments);
	elf_file_close(embedded);
	catalog_free(catalog);
}

static bool explain(struct search *search, const char *path, struct error *error)
{
	if (search->is_indirect)
		return fail(
			error,
			"'%s' in %s only chooses, at start, among versions for each kind of CPU\n"
			"  Name the version that runs, as `plumb report` shows it.",
			search->name, path);
	if (*search->spelling.nearest)
		return fail(error, "%s has no function '%s'\n  Did you mean '%s'?", path,
			    search->name, text_printable(&search->arena, search->spelling.nearest));
	return fail(
		error,
		"%s has no function '%s' that can be probed\n"
		"  It may be inlined everywhere or in a library, or the binary may be stripped.",
		path, search->name);
}

bool function_search(const char *path, const char *name, struct offset_list *offsets,
		     struct error *error)
{
	struct search search = { .name = name, .offsets = offsets, .spelling.typed = name };
	char real_path[PATH_MAX];

	if (!realpath(path, real_path) || access(real_path, R_OK) != 0)
		return fail(error, "cannot read the binary %s: %s", path, strerror(errno));

	struct elf_file *code = elf_file_open(real_path, ELF_COPIED);

	if (!code)
		return fail(error, "%s is not an ELF binary", path);
	search_binary(&search, real_path, code);
	elf_file_close(code);

	bool is_found = (offsets->count && !search.is_indirect) || explain(&search, path, error);

	arena_free(&search.arena);
	return is_found;
}
