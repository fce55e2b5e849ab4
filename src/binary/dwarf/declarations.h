/* What DWARF says of a function itself, wherever it was inlined: its name, and where it is written.
 */
#pragma once

#include "base/map.h"
#include "binary/dwarf/line_files.h"
#include "binary/elf/elf_file.h"
#include "binary/source_frames.h"

#include <elfutils/libdw.h>

struct line_sections {
	const struct elf_file *file; /* may be NULL */
	Dwarf *dwarf;
	bool were_found;
	struct cursor lines;
	struct line_strings strings;
};

/* Set the files and their DWARF, and leave the rest as zeroes. */
struct declarations {
	struct line_sections own, shared;

	struct map by_entry, files_by_unit;
	ARRAY(struct declaration) all;
	ARRAY(struct line_files *) files;
	struct arena arena;
};

/* `die` is a function, or an inlined call of one. `unit` is the unit or skeleton that it is in. */
struct declaration declarations_find(struct declarations *known, Dwarf_Die *die, Dwarf_Die *unit);

/* Of a unit or skeleton. They last as long as the declarations. */
struct line_files *declarations_files_of(struct declarations *known, Dwarf_Die *unit);
void declarations_read_lines(struct declarations *known, Dwarf_Die *unit, struct line_table *table);

void declarations_free(struct declarations *known);
