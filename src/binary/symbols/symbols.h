/* A binary's symbols, from whichever of its files has them. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"
#include "binary/elf/symbol_table.h"
#include "binary/jit/jitdump.h"
#include "binary/symbols/kallsyms.h"
#include "unwind/arch/arch.h"

#include <gelf.h>

struct symbols {
	struct symbol_table table;
	struct kernel_symbols of_kallsyms; /* in its place, for a kernel without a file */
	struct symbol_table variables;
	bool has_variables; /* they have been read */
	uint64_t vmlinux_shift; /* from the addresses in the file to the recorded ones */
	bool linker_can_fold;
	bool looked_for_kcore;
	uint64_t kcore_shift; /* from its addresses to the recorded ones */
	struct elf_file *kcore; /* the memory of the kernel whose kallsyms gave them; or NULL */

	struct elf_file *embedded_symbols;
	struct buffer jit_file; /* a perf map or a jitdump */
	struct jit_loads jit_loads;
};

/* They are read when they are first asked for. */
struct symbols *symbols_of(struct binary *binary);

/* The address that they use for an offset. Fails if the binary's code was not found. */
bool symbols_address_of(struct binary *binary, uint64_t offset, uint64_t *address);

/* NULL if none holds that address. */
const struct symbol *symbols_find(struct binary *binary, uint64_t address);

/* The same for a variable. */
const struct symbol *symbols_find_variable(struct binary *binary, uint64_t address);

/* Asks debuginfod once, and returns whether that has just brought a debug file. */
bool symbols_download(struct binary *binary);

struct symbol_place {
	const char *name; /* as stored, or NULL */
	uint64_t offset; /* from its start */
	uint64_t size;
	enum symbol_binding binding;
	enum arm_mode arm_mode;
};

struct symbol_place symbols_at(struct binary *binary, uint64_t offset);

/* Whether one pass over a stripped file's symbols shows that none is at `address`. The binary must
 * have code. Once its symbols are sorted, symbols_at is quicker, and this says no. */
bool symbols_rule_out(struct binary *binary, uint64_t address);

/* At most `size` bytes of code, from the binary's file or else from the kernel's memory. They last
 * as long as the binary. */
struct cursor symbols_code_at(struct binary *binary, uint64_t offset, uint64_t size);
/* Of the file that those have come from. */
const GElf_Ehdr *symbols_code_header(struct binary *binary);

/* Where and when the functions of a BINARY_JITDUMP were put into memory. */
const struct jit_loads *symbols_jit_loads(struct binary *binary);

void symbols_free(struct symbols *symbols);
