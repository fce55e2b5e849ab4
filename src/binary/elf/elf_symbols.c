#include "binary/elf/elf_symbols.h"

#include "base/buffer.h"
#include "base/text.h"
#include "unwind/arch/arch.h"

#ifdef HAVE_LZMA
#include <lzma.h>
#endif

struct symbol_reader {
	const struct elf_file *file;
	Elf_Data *data;
	size_t strings;
	int next;
};

static struct symbol_reader start_reading(const struct elf_file *file, uint32_t type)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (section.header.sh_type == type)
			return (struct symbol_reader){ file, elf_getdata(section.handle, NULL),
						       section.header.sh_link, 0 };
	return (struct symbol_reader){ 0 };
}

static bool read_symbol(struct symbol_reader *reader, GElf_Sym *symbol)
{
	return reader->data && gelf_getsym(reader->data, reader->next++, symbol);
}

static const char *name_of(const struct symbol_reader *reader, const GElf_Sym *symbol)
{
	const char *name = elf_strptr(reader->file->elf, reader->strings, symbol->st_name);

	return name ? name : "";
}

static uint8_t binding_of(const GElf_Sym *symbol)
{
	unsigned binding = GELF_ST_BIND(symbol->st_info);

	return binding == STB_WEAK     ? BINDING_WEAK
	       : binding == STB_GLOBAL ? BINDING_GLOBAL
				       : BINDING_LOCAL;
}

/* Where the symbol's section ends, or 0 if that is not code. */
static uint64_t end_of_code(const struct elf_file *file, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return 0;
	return section.sh_addr + section.sh_size;
}

struct descriptors {
	uint64_t address;
	struct cursor bytes;
};

static struct descriptors descriptors_of(const struct elf_file *code)
{
	struct elf_section section;

	if (!code || code->header.e_machine != EM_PPC64 ||
	    !elf_file_find_section(code, ".opd", &section))
		return (struct descriptors){ 0 };
	return (struct descriptors){ section.header.sh_addr,
				     elf_file_section_bytes(code, &section) };
}

static uint64_t entry_of(const struct descriptors *descriptors, uint64_t function)
{
	struct cursor word = cursor_slice(descriptors->bytes, function - descriptors->address, 8);

	return word.overrun ? function : cursor_u64(&word);
}

uint64_t elf_symbols_entry_of(const struct elf_file *code, uint64_t function)
{
	struct descriptors descriptors = descriptors_of(code);

	return entry_of(&descriptors, function);
}

/* The lowest bit of an ARM function's address says Thumb. */
static void take_arm_mode(struct symbol *symbol, unsigned kind)
{
	if (kind != STT_NOTYPE && !symbol->unsized)
		symbol->arm_mode = symbol->start & 1 ? MODE_THUMB : MODE_ARM;
	symbol->end -= symbol->start & 1;
	symbol->start &= ~UINT64_C(1);
}

void elf_symbols_add(struct symbol_table *table, const struct elf_file *file, uint32_t type,
		     const struct elf_file *code)
{
	struct symbol_reader reader = start_reading(file, type);
	struct descriptors descriptors = descriptors_of(code);
	uint32_t source = 0;

	for (GElf_Sym stored; read_symbol(&reader, &stored);) {
		unsigned kind = GELF_ST_TYPE(stored.st_info);

		/* Each file's local symbols follow its name. */
		if (kind == STT_FILE) {
			array_push(&table->sources, name_of(&reader, &stored));
			source = (uint32_t)table->sources.count;
		}
		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC && kind != STT_NOTYPE) ||
		    stored.st_shndx == SHN_UNDEF)
			continue;

		uint64_t start = entry_of(&descriptors, stored.st_value);
		struct symbol symbol = {
			.start = start,
			.end = start + stored.st_size,
			.name = name_of(&reader, &stored),
			.source = GELF_ST_BIND(stored.st_info) == STB_LOCAL ? source : 0,
			.binding = binding_of(&stored),
			.unsized = !stored.st_size,
		};

		if (file->header.e_machine == EM_ARM)
			take_arm_mode(&symbol, kind);
		/* Only a full table shows where a symbol without a size ends. */
		if (symbol.unsized && type == SHT_SYMTAB)
			symbol.end = end_of_code(file, &stored);
		/* ARM and RISC-V mark kinds of code with names like $x. */
		if (symbol.start < symbol.end && *symbol.name && *symbol.name != '$' &&
		    !text_starts_with(symbol.name, ".L"))
			array_push(&table->symbols, symbol);
	}
}

bool elf_symbols_export(const struct elf_file *file, uint64_t address)
{
	struct symbol_reader reader = start_reading(file, SHT_DYNSYM);

	for (GElf_Sym symbol; read_symbol(&reader, &symbol);)
		if (address - symbol.st_value < symbol.st_size)
			return true;
	return false;
}

uint64_t elf_symbols_address_of(const struct elf_file *file, const char *name)
{
	struct symbol_reader reader = start_reading(file, SHT_SYMTAB);

	for (GElf_Sym symbol; read_symbol(&reader, &symbol);)
		if (text_equals(name_of(&reader, &symbol), name))
			return symbol.st_value;
	return 0;
}

void elf_symbols_add_variables(struct symbol_table *table, const struct elf_file *file,
			       uint32_t type)
{
	struct symbol_reader reader =
		file ? start_reading(file, type) : (struct symbol_reader){ 0 };

	for (GElf_Sym symbol; read_symbol(&reader, &symbol);) {
		const char *name = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size
					   ? name_of(&reader, &symbol)
					   : NULL;

		if (name)
			array_push(&table->symbols,
				   (struct symbol){ symbol.st_value,
						    symbol.st_value + symbol.st_size,
						    .name = name });
	}
}

void elf_symbols_for_each_library(const struct elf_file *file, int64_t tag,
				  void (*take)(void *context, const char *name), void *context)
{
	struct symbol_reader reader =
		file ? start_reading(file, SHT_DYNAMIC) : (struct symbol_reader){ 0 };

	for (GElf_Dyn entry; reader.data && gelf_getdyn(reader.data, reader.next++, &entry);) {
		const char *name = entry.d_tag == tag ? elf_strptr(file->elf, reader.strings,
								   (size_t)entry.d_un.d_val)
						      : NULL;

		if (name)
			take(context, name);
	}
}

#ifdef HAVE_LZMA
enum { MOST_EMBEDDED_BYTES = 256 * 1024 * 1024, UNPACK_STEP = 256 * 1024 };

struct elf_file *elf_symbols_unpack_embedded(const struct elf_file *file)
{
	struct elf_section section;

	if (!elf_file_find_section(file, ".gnu_debugdata", &section))
		return NULL;

	struct cursor packed = elf_file_section_bytes(file, &section);
	lzma_stream stream = { .next_in = packed.at, .avail_in = packed.left };
	lzma_ret state = lzma_stream_decoder(&stream, MOST_EMBEDDED_BYTES, 0);
	struct buffer unpacked = { 0 };

	while (state == LZMA_OK && unpacked.count < MOST_EMBEDDED_BYTES) {
		stream.next_out = array_extend(&unpacked, UNPACK_STEP);
		stream.avail_out = UNPACK_STEP;
		state = lzma_code(&stream, LZMA_FINISH);
		unpacked.count -= stream.avail_out;
	}
	lzma_end(&stream);

	struct elf_file *embedded =
		state == LZMA_STREAM_END
			? elf_file_from_memory(unpacked.items, unpacked.count, file->path)
			: NULL;

	array_free(&unpacked);
	return embedded;
}
#else
struct elf_file *elf_symbols_unpack_embedded(const struct elf_file *file)
{
	(void)file;
	return NULL;
}
#endif
