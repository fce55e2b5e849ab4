/* The kernel's symbols, and its modules', from /proc/kallsyms or a copy of it. */
#pragma once

#include "base/map.h"
#include "binary/binary.h"
#include "binary/elf/symbol_table.h"

struct kallsyms;

/* Adds the symbols of a module, moved to where they were when recorded. Sets its `problem` if there
 * are none to be had. */
void kallsyms_add_symbols(struct symbol_table *table, struct binary *module);

/* Those of the kernel itself, which are too many to make a table of. */
struct kernel_symbols {
	const struct kallsyms *kallsyms; /* NULL if they are not to be used */
	struct binary *kernel;
	uint64_t shift;
	ARRAY(const struct symbol *) found;
	struct map by_line;
};

/* Sets the kernel's `problem` if there are none to be had. */
void kernel_symbols_open(struct kernel_symbols *symbols, struct binary *kernel);
/* NULL if no function holds that recorded address. */
const struct symbol *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* The symbol that the kernel's mapping is named after, such as "_text", or "". */
const char *kallsyms_reference_symbol(const struct binary *kernel);

struct kallsyms_source {
	const char *path; /* NULL if none was found */
	const char *problem; /* NULL if it has symbols */
	struct build_id kernel_id; /* as recorded */
	bool is_from_cache; /* so maybe from another boot */
	bool is_hidden; /* it gives every symbol the address 0 */
};

/* The list that the catalog uses. Its text lasts as long as the catalog. */
struct kallsyms_source kallsyms_source_of(struct catalog *catalog);

/* A quick look at its ends, for a recorder. Readers check all of a copy, and repair it. */
bool kallsyms_copy_looks_whole(const char *path);

void kallsyms_free(struct kallsyms *kallsyms);

/* From the addresses in the list to the recorded ones. */
uint64_t kallsyms_shift_of(struct binary *binary);

/* The variable of the kernel's own that holds a recorded address, or NULL. */
const char *kallsyms_variable_at(struct binary *kernel, uint64_t address, uint64_t *offset);
