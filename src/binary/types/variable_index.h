/* Where a binary's variables are, by its DWARF. Addresses are those of its own tables. */
#pragma once

#include "base/range_index.h"
#include "binary/binary.h"
#include "binary/elf/elf_file.h"
#include "binary/types/data_type.h"

struct die_list {
	Dwarf_Die *items;
	size_t count, capacity;
};

struct variable_index {
	Dwarf *dwarf, *shared; /* the first is NULL if it has none */
	struct elf_file *shared_file;
	struct die_list units, statics; /* the second are their types */
	struct range_index units_by_address, statics_by_address;
	bool has_statics; /* they have been looked for */
};

void variable_index_open(struct variable_index *index, struct binary *binary);

bool variable_index_find_static(struct variable_index *index, uint64_t address,
				struct typed_place *place);

/* The function whose code has an address, and its variables and parameters that are in scope there.
 */
struct scope {
	Dwarf_Die function;
	struct die_list variables;
};

/* Replaces what is in `scope`. */
bool variable_index_find_scope(struct variable_index *index, uint64_t address, struct scope *scope);

void variable_index_close(struct variable_index *index);
