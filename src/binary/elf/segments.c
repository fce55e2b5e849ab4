#include "binary/elf/segments.h"

static void add_loaded(struct segments *segments, const struct elf_file *file, unsigned executable)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_GNU_EH_FRAME)
			segments->eh_frame_header = header;
		if (header.p_type == PT_ARM_EXIDX && file->header.e_machine == EM_ARM)
			segments->arm_index = header;
		if (header.p_type == PT_LOAD && (header.p_flags & PF_X) == executable)
			array_push(&segments->loaded, header);
	}
}

void segments_read(struct segments *segments, const struct elf_file *file)
{
	*segments = (struct segments){ 0 };
	/* Segments may share bytes of the file, and samples are in the one that can run. */
	add_loaded(segments, file, PF_X);
	add_loaded(segments, file, 0);
}

bool segments_address_of(const struct segments *segments, uint64_t offset, uint64_t *address)
{
	array_for_each (segment, &segments->loaded) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

const GElf_Phdr *segments_holding(const struct segments *segments, uint64_t address)
{
	array_for_each (segment, &segments->loaded)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

struct cursor segments_bytes(const struct segments *segments, const struct elf_file *file,
			     uint64_t address, uint64_t size)
{
	const GElf_Phdr *segment = segments_holding(segments, address);

	if (!segment)
		return (struct cursor){ 0 };

	uint64_t skipped = address - segment->p_vaddr, rest = segment->p_filesz - skipped;

	return elf_file_bytes(file, segment->p_offset + skipped, size < rest ? size : rest);
}

void segments_free(struct segments *segments)
{
	array_free(&segments->loaded);
}
