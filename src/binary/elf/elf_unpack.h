/* Compressed sections. Unpacking them is most of the cost of a distribution's debug files, and
 * libelf does it with zlib, one after another, and not at all for Zstandard. */
#pragma once

#include "binary/elf/elf_file.h"

/* Unpacks those that are there, on all CPUs. To libelf and libdw they are then plain sections. */
void elf_unpack_sections(const struct elf_file *file, const char *const *names, size_t count);

/* The contents of a section, or none. They last as long as the file. */
struct cursor elf_unpack_named(const struct elf_file *file, const char *name);

/* Makes libelf give those bytes as the section's. libdw asks for its data or, in later versions,
 * for its raw data. */
bool elf_show_bytes(Elf_Scn *section, struct cursor bytes);
