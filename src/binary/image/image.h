/* A binary's code as it is loaded: its segments, its unwind tables and its instructions. */
#pragma once

#include "binary/elf/plt.h"
#include "binary/image/unwind_tables.h"
#include "unwind/arch/stub.h"
#include "unwind/infer/code_reader.h"

struct image {
	struct binary *binary;
	struct elf_file *code;
	const struct arch *arch; /* NULL if plumb cannot unwind it */
	struct segments segments;
	struct plts plts;
	struct unwind_tables tables;
	struct code_reader reader;
	unsigned symbol_searches; /* see image_symbol_at */
};

/* NULL if there is no ELF file for it. */
struct image *image_of(struct binary *binary);

/* Whether there is an ELF file for it. */
bool image_has_code(struct binary *binary);

/* NULL unless it is a Go program. */
struct go_table *image_go_table(struct binary *binary);

/* The address that the binary's own tables use for `offset`. Fails if its code was not found. */
bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address);

/* Where, by the unwind tables, the function at that address starts, or 0. */
uint64_t image_listed_start(struct binary *binary, uint64_t address);

/* Where, by the unwind tables, the first function after that address starts, or UINT64_MAX. */
uint64_t image_next_function(struct binary *binary, uint64_t address);

/* Fails if that address is in none of the linker's stubs. */
bool image_follow_stub(struct binary *binary, uint64_t address, struct stub *stub);

void image_free(struct image *image);
