/* Between file offsets and the addresses that an ELF file's own tables use. */
#pragma once

#include "base/array.h"
#include "binary/elf/elf_file.h"

struct segments {
	ARRAY(GElf_Phdr) loaded; /* executable ones first */
	GElf_Phdr eh_frame_header, arm_index; /* all zeroes if there is none */
};

void segments_read(struct segments *segments, const struct elf_file *file);
bool segments_address_of(const struct segments *segments, uint64_t offset, uint64_t *address);
/* The segment whose bytes in the file include `address`, or NULL. */
const GElf_Phdr *segments_holding(const struct segments *segments, uint64_t address);
/* At most `size` bytes of the file from that address on. They last as long as the file. */
struct cursor segments_bytes(const struct segments *segments, const struct elf_file *file,
			     uint64_t address, uint64_t size);
void segments_free(struct segments *segments);
