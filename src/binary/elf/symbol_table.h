/* Functions by address. Add them, finish the table, then look up. All zeroes is an empty one. */
#pragma once

#include "base/range_index.h"

#include <stdbool.h>

enum symbol_binding { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL };

struct symbol {
	uint64_t start, end;
	const char *name; /* as stored; the table does not copy it */
	uint32_t source; /* for a local one, 1 more than its file's index in `sources`; else 0 */
	uint8_t binding;
	uint8_t arm_mode; /* an enum arm_mode */
	bool unsized; /* `end` is only an upper bound: it also ends at the next symbol */
};

struct symbol_table {
	ARRAY(struct symbol) symbols;
	ARRAY(struct symbol) aliases; /* that finishing has dropped */
	ARRAY(const char *) sources;
	struct range_index index;
};

/* Keeps one name of several for an address, the same one as perf. */
void symbol_table_finish(struct symbol_table *table);
struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
/* The other symbols that start where `symbol` does. */
const struct symbol *symbol_table_aliases(const struct symbol_table *table,
					  const struct symbol *symbol, size_t *count);
void symbol_table_free(struct symbol_table *table);
