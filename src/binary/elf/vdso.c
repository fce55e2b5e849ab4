#include "binary/elf/vdso.h"

#include "base/memory.h"
#include "base/process_memory.h"

#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum { LARGEST_VDSO = 1024 * 1024 };

struct elf_file *vdso_of_this_process(const struct mapped_file *mapping)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header || vdso_is_32_bit(mapping) != (sizeof(void *) == 4))
		return NULL;
	/* The section headers come last. */
	return elf_file_from_memory(
		header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize, VDSO_NAME);
}

struct elf_file *vdso_of_running_process(const struct mapped_file *mapping)
{
	size_t size = mapping->size < LARGEST_VDSO ? (size_t)mapping->size : LARGEST_VDSO;
	void *bytes = allocate_zeroed(size, 1);
	struct elf_file *file = NULL;

	if (process_memory_read(mapping->pid, mapping->start, bytes, size))
		file = elf_file_from_memory(bytes, size, VDSO_NAME);
	free(bytes);
	return file;
}
