/* A linker or compiler may keep one copy of functions that have the same code. No address then says
 * which of them ran, so the copy gets all their names. */
#pragma once

#include "base/arena.h"
#include "binary/elf/elf_file.h"
#include "binary/elf/symbol_table.h"

#define FOLDED_SEPARATOR " | "

/* Whether the linker that made it is one that can fold. Accepts NULL. */
bool folding_is_possible_in(const struct elf_file *code);

struct folding {
	const struct symbol_table *symbols;
	bool linker_can_fold, keep_mangled;
};

/* The names of the functions that share a symbol's code, or NULL if it has only aliases. */
const char *folding_name(const struct folding *folding, const struct symbol *symbol,
			 struct arena *arena);
