#include "binary/image/unwind_tables.h"

#include "binary/elf/elf_unpack.h"
#include "binary/files/locate.h"
#include "unwind/tables/cfi_program.h"

static struct cfi_section loaded_section(const struct unwind_tables *tables, uint64_t address,
					 uint64_t size)
{
	return (struct cfi_section){
		.bytes = segments_bytes(tables->segments, tables->code, address, size),
		.address = address,
		.word_size = elf_file_word_size(tables->code),
	};
}

/* A static binary may have only the section, and one without section headers only the segment. */
static void read_eh_frame(struct unwind_tables *tables)
{
	const GElf_Phdr *segment = &tables->segments->eh_frame_header;
	struct cfi_section header = loaded_section(tables, segment->p_vaddr, segment->p_filesz);
	struct elf_section listed;
	struct cfi_section frames =
		elf_file_find_section(tables->code, ".eh_frame", &listed)
			? loaded_section(tables, listed.header.sh_addr, listed.header.sh_size)
			: loaded_section(tables, cfi_header_frames_address(&header), UINT64_MAX);

	cfi_table_init(&tables->eh_frame, &frames, &header);
}

/* No segment says where .ARM.extab is, but linkers put it in the same one as the index. */
static void read_exidx(struct unwind_tables *tables)
{
	const GElf_Phdr *index = &tables->segments->arm_index;
	const GElf_Phdr *around = segments_holding(tables->segments, index->p_vaddr);
	struct elf_section listed;

	if (!index->p_filesz || !around)
		return;
	tables->exidx.index = loaded_section(tables, index->p_vaddr, index->p_filesz);
	if (elf_file_find_section(tables->code, ".ARM.extab", &listed))
		tables->exidx.extra =
			loaded_section(tables, listed.header.sh_addr, listed.header.sh_size);
	else if (!elf_file_has_section(tables->code, ".ARM.exidx"))
		tables->exidx.extra = loaded_section(tables, around->p_vaddr, UINT64_MAX);
}

static void read_loaded(struct unwind_tables *tables)
{
	if (!tables->has_read_loaded && !elf_file_was_overwritten(tables->code)) {
		read_eh_frame(tables);
		read_exidx(tables);
	}
	tables->has_read_loaded = true;
}

static const struct cfi_table *debug_frame_of(struct unwind_tables *tables)
{
	if (tables->has_read_debug_frame)
		return &tables->debug_frame;
	tables->has_read_debug_frame = true;

	/* Elsewhere, the loaded tables cover all that the compiler made. */
	if (tables->code->header.e_machine == EM_ARM ||
	    !elf_file_has_section(tables->code, ".eh_frame_hdr"))
		locate_download_debug_file(tables->binary);

	const struct elf_file *file = locate_part(tables->binary, PART_DWARF);

	if (elf_file_has_section(file, ".debug_frame") && !elf_file_was_overwritten(file)) {
		struct cfi_section frames = {
			.bytes = elf_unpack_named(file, ".debug_frame"),
			.is_debug_frame = true,
			.word_size = elf_file_word_size(file),
		};

		cfi_table_init(&tables->debug_frame, &frames, NULL);
	}
	return &tables->debug_frame;
}

struct go_table *unwind_tables_go(struct unwind_tables *tables)
{
	if (!tables->has_read_go && !elf_file_was_overwritten(tables->code))
		tables->go = go_table_open(tables->code, tables->segments);
	tables->has_read_go = true;
	return tables->go;
}

bool unwind_tables_find(struct unwind_tables *tables, uint64_t address, struct frame_row *row,
			struct fde *fde)
{
	const struct cfi_table *table = &tables->eh_frame;

	read_loaded(tables);
	return (cfi_table_find(table, address, fde) ||
		cfi_table_find(table = debug_frame_of(tables), address, fde)) &&
	       cfi_program_run(&table->frames, fde, address, row);
}

uint64_t unwind_tables_function_start(struct unwind_tables *tables, uint64_t address)
{
	struct fde fde;

	read_loaded(tables);
	return cfi_table_find(&tables->eh_frame, address, &fde) ||
			       cfi_table_find(debug_frame_of(tables), address, &fde)
		       ? fde.start
		       : 0;
}

bool unwind_tables_find_in_exidx(struct unwind_tables *tables, uint64_t address,
				 struct frame_row *row)
{
	read_loaded(tables);
	return exidx_find(&tables->exidx, address, row);
}

static uint64_t lower(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

uint64_t unwind_tables_next_loaded_start(struct unwind_tables *tables, uint64_t address)
{
	read_loaded(tables);
	return lower(cfi_table_next_start(&tables->eh_frame, address),
		     exidx_next_start(&tables->exidx, address));
}

uint64_t unwind_tables_next_start(struct unwind_tables *tables, uint64_t address)
{
	return lower(unwind_tables_next_loaded_start(tables, address),
		     cfi_table_next_start(debug_frame_of(tables), address));
}

void unwind_tables_free(struct unwind_tables *tables)
{
	go_table_free(tables->go);
	cfi_table_free(&tables->eh_frame);
	cfi_table_free(&tables->debug_frame);
}
