#pragma once

#include "binary/elf/elf_file.h"
#include "binary/elf/symbol_table.h"

/* Adds the code symbols in the file's SHT_SYMTAB or SHT_DYNSYM. Their names stay in the file.
 * `code` is the file with the binary's code and data, or NULL. */
void elf_symbols_add(struct symbol_table *table, const struct elf_file *file, uint32_t type,
		     const struct elf_file *code);

/* Whether `address` is within the stated size of a symbol in SHT_DYNSYM. */
bool elf_symbols_export(const struct elf_file *file, uint64_t address);

/* Where a function's code starts. On big-endian 64-bit PowerPC, its address is that of a
 * descriptor. */
uint64_t elf_symbols_entry_of(const struct elf_file *code, uint64_t function);

/* The address of a symbol of any kind in .symtab, or 0. */
uint64_t elf_symbols_address_of(const struct elf_file *file, const char *name);

/* `file` may be NULL. */
void elf_symbols_add_variables(struct symbol_table *table, const struct elf_file *file,
			       uint32_t type);

/* The small file of symbols that some distributions compress into .gnu_debugdata, or NULL. */
struct elf_file *elf_symbols_unpack_embedded(const struct elf_file *file);

/* Calls `take` with each name that has that tag in the dynamic section. `file` may be NULL. */
void elf_symbols_for_each_library(const struct elf_file *file, int64_t tag,
				  void (*take)(void *context, const char *name), void *context);
