#include "binary/image/image.h"

#include "binary/elf/plt.h"
#include "binary/files/locate.h"

static size_t read_at_address(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct image *image = context;
	const GElf_Phdr *segment = segments_holding(&image->segments, address);

	if (!segment || !(segment->p_flags & PF_X))
		return 0;

	uint64_t skipped = address - segment->p_vaddr, rest = segment->p_filesz - skipped;

	return elf_file_read(image->code, segment->p_offset + skipped, bytes,
			     rest < size ? (size_t)rest : size);
}

static struct image *open_image(struct binary *binary)
{
	struct elf_file *code = locate_part(binary, PART_CODE);

	if (!code)
		return NULL;

	struct image *image = allocate_zeroed(1, sizeof *image);

	image->binary = binary;
	image->code = code;
	image->arch = arch_of_elf(code->header.e_machine);
	segments_read(&image->segments, code);
	plts_read(&image->plts, code);
	image->tables = (struct unwind_tables){ .binary = binary,
						.code = code,
						.segments = &image->segments };
	image->reader = (struct code_reader){ .arch = image->arch,
					      .data_is_big_endian =
						      code->header.e_ident[EI_DATA] == ELFDATA2MSB,
					      .context = image,
					      .read = read_at_address };
	return image;
}

struct image *image_of(struct binary *binary)
{
	if (!binary->image && binary_has_file_offsets(binary))
		binary->image = open_image(binary);
	return binary->image;
}

bool image_has_code(struct binary *binary)
{
	return image_of(binary);
}

struct go_table *image_go_table(struct binary *binary)
{
	struct image *image = image_of(binary);

	return image ? unwind_tables_go(&image->tables) : NULL;
}

bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	struct image *image = image_of(binary);

	return image && segments_address_of(&image->segments, offset, address);
}

uint64_t image_listed_start(struct binary *binary, uint64_t address)
{
	struct image *image = image_of(binary);

	return image ? unwind_tables_function_start(&image->tables, address) : 0;
}

uint64_t image_next_function(struct binary *binary, uint64_t address)
{
	struct image *image = image_of(binary);

	return image ? unwind_tables_next_start(&image->tables, address) : UINT64_MAX;
}

bool image_follow_stub(struct binary *binary, uint64_t address, struct stub *stub)
{
	struct image *image = image_of(binary);

	if (!image || !image->arch)
		return false;
	code_reader_allow(&image->reader);
	return plt_follow(image->code, &image->plts, &image->reader, address, stub);
}

void image_free(struct image *image)
{
	if (!image)
		return;
	segments_free(&image->segments);
	unwind_tables_free(&image->tables);
	code_reader_free(&image->reader);
	free(image);
}
