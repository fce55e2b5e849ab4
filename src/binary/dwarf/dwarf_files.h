/* Opens DWARF, and the further files that it refers to: .dwo and .dwp files, and dwz's. */
#pragma once

#include "binary/binary.h"
#include "binary/dwarf/split_unit.h"

#include <elfutils/libdw.h>

/* For functions and their ranges: it leaves out the sections of variables and lines. */
Dwarf *dwarf_files_begin(const struct elf_file *file);

/* The name of the file that dwz shares, or NULL. `shared` gets that file, if it is found. */
const char *dwarf_files_find_shared(struct binary *binary, const struct elf_file *file,
				    Dwarf *dwarf, struct elf_file **shared);

struct split_dwarf {
	const char *name; /* of its .dwo file, as the skeleton gives it; or NULL */
	struct split_unit *unit; /* NULL if it was not found */
	struct elf_file *file; /* NULL if it is in the package */
	Dwarf_Die top;
};

/* Finds the unit that one of the binary's skeletons stands for. `package` may be NULL. */
struct split_dwarf dwarf_files_open_split(struct binary *binary, const struct elf_file *package,
					  Dwarf_Die *skeleton);
void dwarf_files_close_split(struct split_dwarf *split);

enum companion_kind { COMPANION_SHARED, COMPANION_PACKAGE, COMPANION_SPLIT };

/* A further file that a binary's DWARF refers to. It lasts for one call. */
struct dwarf_companion {
	const char *name; /* as the DWARF gives it */
	const struct elf_file *file; /* NULL if it was not found */
	enum companion_kind kind;
};

void dwarf_files_for_each(struct binary *binary,
			  void (*take)(void *context, const struct dwarf_companion *),
			  void *context);
