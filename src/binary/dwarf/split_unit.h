/* A compile unit whose DWARF is in a .dwo file or a .dwp package. libdw reads packages only since
 * 0.191, and opens any path that a binary names. So it is shown the unit's part of each section as
 * if that were a whole ordinary file. */
#pragma once

#include "base/range_index.h"
#include "binary/elf/elf_file.h"

#include <elfutils/libdw.h>

struct split_unit;

/* The unit in `file` that `skeleton`, a unit in `linked`, stands for, or NULL. Both files must
 * outlast it. `top` gets its first entry. */
struct split_unit *split_unit_open(const struct elf_file *file, const struct elf_file *linked,
				   Dwarf_Die *skeleton, Dwarf_Die *top);

/* Adds the ranges that an entry's DW_AT_ranges lists. libdw cannot, without the skeleton. */
void split_unit_add_ranges(const struct split_unit *unit, Dwarf_Die *die, struct range_index *index,
			   uint32_t value);

void split_unit_close(struct split_unit *unit);
