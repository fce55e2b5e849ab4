/* The kernel's symbols, and its modules', from /proc/kallsyms or a copy of it. */
#pragma once

#include "binary/binary.h"
#include "binary/symbol_table.h"

struct kallsyms;

/* Adds the symbols of the kernel or of one module, moved to where they were when recorded. Sets the
 * binary's `problem` if there are none to be had. Their names last as long as the catalog. */
void kallsyms_add_symbols(struct symbol_table *table, struct binary *binary);

/* The symbol that the kernel's mapping is named after, such as "_text", or "". */
const char *kallsyms_reference_symbol(const struct binary *kernel);

/* Whether the list that has been read gives every symbol the address 0. */
bool kallsyms_is_hidden(const struct catalog *catalog);

void kallsyms_free(struct kallsyms *kallsyms);
