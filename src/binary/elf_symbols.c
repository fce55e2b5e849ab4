#include "binary/elf_symbols.h"

#include "base/buffer.h"
#include "base/text.h"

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

void elf_symbols_add(struct symbol_table *table, const struct elf_file *file, uint32_t type)
{
	struct symbol_reader reader = start_reading(file, type);

	for (GElf_Sym stored; read_symbol(&reader, &stored);) {
		unsigned kind = GELF_ST_TYPE(stored.st_info);

		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC && kind != STT_NOTYPE) ||
		    stored.st_shndx == SHN_UNDEF)
			continue;

		/* On ARM, the lowest bit says Thumb. */
		uint64_t start = file->header.e_machine == EM_ARM ? stored.st_value & ~UINT64_C(1)
								  : stored.st_value;
		struct symbol symbol = {
			.start = start,
			.end = start + stored.st_size,
			.name = name_of(&reader, &stored),
			.binding = binding_of(&stored),
			.unsized = !stored.st_size,
		};

		/* Only a full table shows where a symbol without a size ends. */
		if (symbol.unsized && type == SHT_SYMTAB)
			symbol.end = end_of_code(file, &stored);
		/* ARM and RISC-V mark kinds of code with names like $x. */
		if (symbol.start < symbol.end && *symbol.name && *symbol.name != '$' &&
		    !text_starts_with(symbol.name, ".L"))
			array_push(&table->symbols, symbol);
	}
}

uint64_t elf_symbols_address_of(const struct elf_file *file, const char *name)
{
	struct symbol_reader reader = start_reading(file, SHT_SYMTAB);

	for (GElf_Sym symbol; read_symbol(&reader, &symbol);)
		if (text_equals(name_of(&reader, &symbol), name))
			return symbol.st_value;
	return 0;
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
