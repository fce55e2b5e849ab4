/* Looks up the symbols that a 64-bit file of the host's byte order exports. It reads a few words
 * for each, so every binary that is mapped can be asked. */
#pragma once

#include "binary/elf/elf_file.h"

struct export
{
	uint64_t address, size; /* both 0 if the file does not define it */
};

struct exports {
	const struct elf_file *file;
	uint64_t hashes, symbols, names; /* where in the file those sections are, or 0 */
};

struct exports exports_of(const struct elf_file *file);

struct export exports_find(const struct exports *exports, const char *name);
