/* Functions by address. Add them, finish the table, then look up. All zeroes is an empty one. */
#pragma once

#include "base/range_index.h"

#include <stdbool.h>

enum symbol_binding { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL };

struct symbol {
	uint64_t start, end;
	const char *name; /* as stored; the table does not copy it */
	uint8_t binding;
	uint8_t arm_mode; /* an enum arm_mode */
	bool unsized; /* `end` is only an upper bound: it also ends at the next symbol */
};

struct symbol_table {
	ARRAY(struct symbol) symbols;
	struct range_index index;
};

/* Keeps one name of several for an address, the same one as perf. */
void symbol_table_finish(struct symbol_table *table);
struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_free(struct symbol_table *table);
