/* The table that every Go program carries for its own stack traces, stripped or not: .gopclntab,
 * in the form that Go 1.18 and later give it. Addresses are the binary's. */
#pragma once

#include "binary/elf/segments.h"
#include "binary/elf/symbol_table.h"
#include "binary/source_frames.h"

struct go_table;

struct go_function {
	uint64_t start, end; /* with the padding after it */
	const char *name;
	bool is_outermost, writes_sp;
	struct cursor record; /* for go_table.c */
};

/* The part of a function in which some number stays the same. */
struct go_stretch {
	uint64_t start, end;
	int32_t value;
};

/* NULL if the file has none. Both arguments must outlast it. */
struct go_table *go_table_open(const struct elf_file *file, const struct segments *segments);

/* These accept a NULL table, which has no functions. */
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
bool go_table_find_named(const struct go_table *table, const char *name,
			 struct go_function *function);
void go_table_add_symbols(const struct go_table *table, struct symbol_table *symbols);
/* Fails for an address that is not in Go code. */
bool go_table_frames(struct go_table *table, uint64_t address, bool with_lines,
		     struct source_frames *found);
void go_table_free(struct go_table *table);

/* How far sp is below where it was on entry. Fails in padding. */
bool go_table_frame_size(const struct go_table *table, const struct go_function *function,
			 uint64_t address, struct go_stretch *size);
