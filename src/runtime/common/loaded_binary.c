#include "runtime/common/loaded_binary.h"

#include "binary/image/image.h"

bool loaded_binary_at(struct binary *binary, uint64_t offset, uint64_t address,
		      struct loaded_binary *loaded)
{
	uint64_t in_tables;

	if (binary->kind != BINARY_FILE || !image_address_of(binary, offset, &in_tables))
		return false;
	*loaded = (struct loaded_binary){ binary, address - in_tables,
					  exports_of(image_of(binary)->code) };
	return true;
}

struct export loaded_binary_find(const struct loaded_binary *loaded, const char *name)
{
	struct export found = exports_find(&loaded->exports, name);

	found.address += found.address ? loaded->bias : 0;
	return found;
}

bool loaded_binary_read(const struct loaded_binary *loaded, const char *name, void *bytes,
			size_t size)
{
	struct export found = exports_find(&loaded->exports, name);

	if (found.size < size)
		return false;

	const struct image *image = image_of(loaded->binary);
	const GElf_Phdr *segment = segments_holding(&image->segments, found.address);

	if (!segment) { /* then it starts as zeroes */
		memset(bytes, 0, size);
		return true;
	}
	return elf_file_read(image->code, found.address - segment->p_vaddr + segment->p_offset,
			     bytes, size) == size;
}
