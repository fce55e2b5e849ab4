/* Opens DWARF, and the further files that it refers to: .dwo files, and the one that dwz shares. */
#pragma once

#include "binary/binary.h"
#include "binary/elf_file.h"

#include <elfutils/libdw.h>

/* For functions and their ranges: it leaves out the sections of variables and lines. */
Dwarf *dwarf_files_begin(const struct elf_file *file);

/* The name of the file that dwz shares, or NULL. `shared` gets that file, if it is found. */
const char *dwarf_files_find_shared(struct binary *binary, const struct elf_file *file,
				    Dwarf *dwarf, struct elf_file **shared);

/* Finds the unit in a .dwo file that `skeleton`, a unit in `file`, stands for. */
bool dwarf_files_open_split(const struct elf_file *file, Dwarf_Die *skeleton, Dwarf_Die *unit);

/* A further file that a binary's DWARF refers to. It lasts for one call. */
struct dwarf_companion {
	const char *name; /* as the DWARF gives it */
	const struct elf_file *file; /* NULL if it was not found */
	bool is_shared; /* made by dwz; else it is a .dwo */
};

void dwarf_files_for_each(struct binary *binary,
			  void (*take)(void *context, const struct dwarf_companion *),
			  void *context);
