#pragma once

#include <elfutils/libdw.h>

/* Reads an attribute that is an offset in a section, or an index. Returns its form, or 0. */
unsigned dwarf_offset_read(Dwarf_Die *die, unsigned name, Dwarf_Word *offset);
