/* What is at an offset in a binary: its function, the functions inlined there, and their lines. */
#pragma once

#include "binary/functions.h"
#include "binary/jitdump.h"
#include "binary/symbol_table.h"
#include "unwind/arch.h"

/* Its text is safe to print. */
struct frame {
	const char *function; /* as shown; NULL if not known */
	const struct function *identity; /* may be NULL even so */
	const char *file; /* the whole path; NULL if not known or not asked for */
	uint64_t symbol_offset; /* how far into its symbol the address is */
	uint32_t line;
	bool inlined;
	bool has_bounds; /* though it has no name: `symbol_offset` is how far into it the address is
			  */
};

/* Innermost first. The last is the function that has a symbol, and the others are inlined in it. */
struct frame_list {
	const struct frame *frames;
	size_t count; /* at least 1 */
};

/* Each reads more of the DWARF. With neither, none is read. */
struct name_detail {
	bool inlines, lines;
};

struct frame_list names_describe(struct binary *binary, uint64_t offset, struct name_detail detail);

/* For a function whose name, which may be NULL, comes from elsewhere. */
struct frame_list names_of_one_function(struct binary *binary, const char *stored,
					uint64_t symbol_offset);

/* Takes over what functions_tell_apart has changed. */
void names_refresh(struct frame_list names);

struct symbol_place {
	const char *name; /* as stored, or NULL */
	uint64_t offset; /* from its start */
	uint64_t size;
	enum symbol_binding binding;
	enum arm_mode arm_mode;
};

struct symbol_place names_symbol_at(struct binary *binary, uint64_t offset);

/* Whether one pass over a stripped file's symbols shows that none is at `address`. The binary must
 * have code. Once its symbols are sorted, names_symbol_at is quicker, and this says no. */
bool names_search_rules_out(struct binary *binary, uint64_t address);

/* At most `size` bytes of code, from the binary's file. They last as long as the binary. */
struct cursor names_code_at(struct binary *binary, uint64_t offset, uint64_t size);

/* Where and when the functions of a BINARY_JITDUMP were put into memory. */
const struct jit_loads *names_jit_loads(struct binary *binary);

void names_free(struct names *names);
