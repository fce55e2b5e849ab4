#pragma once

#include "base/cursor.h"

/* The contents of the first of those ELF notes that has that owner and type, or nothing. */
struct cursor elf_note_find(struct cursor notes, const char *owner, uint32_t type);
