/* The library that the kernel maps into every process. No file holds it. */
#pragma once

#include "base/mapped_file.h"
#include "binary/elf/elf_file.h"

/* A 64-bit kernel has another vDSO for 32-bit processes. */
static inline bool vdso_is_32_bit(const struct mapped_file *mapping)
{
	return mapping->start <= UINT32_MAX;
}

/* plumb's own, if it is of the same width as the one in `mapping`. */
struct elf_file *vdso_of_this_process(const struct mapped_file *mapping);

/* The one in `mapping`, if its process is still there. */
struct elf_file *vdso_of_running_process(const struct mapped_file *mapping);
