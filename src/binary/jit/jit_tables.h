/* What a jitdump has for the unwinder: each function's code and, from some runtimes, an .eh_frame.
 * The file may still be growing. */
#pragma once

#include "base/buffer.h"
#include "unwind/arch/rule.h"

struct jit_function {
	uint64_t time; /* as in struct jit_load */
	uint64_t address, size;
	uint64_t name_offset, table_offset; /* in the file. The code follows the name. */
	uint32_t table_size; /* 0 if it has none */
};

struct jit_tables;

/* Takes over `fd`. NULL if that is -1. */
struct jit_tables *jit_tables_open(int fd);

/* Takes in the records that have been written since the last call. */
void jit_tables_catch_up(struct jit_tables *tables);

/* The function that was at `address` at that time, or NULL. It lasts until the next catching up. */
const struct jit_function *jit_tables_find(const struct jit_tables *tables, uint64_t address,
					   uint64_t time);

/* In the order of the file, or NULL past the last. One that has moved comes again. */
const struct jit_function *jit_tables_function(const struct jit_tables *tables, size_t index);

/* Reads it into `name`. */
const char *jit_tables_read_name(const struct jit_tables *tables,
				 const struct jit_function *function, struct buffer *name);

/* The row lasts as long as the tables. */
bool jit_tables_find_row(struct jit_tables *tables, const struct jit_function *function,
			 const struct arch *arch, uint64_t address, struct frame_row *row);

/* Copies up to `size` bytes of the function's code, and returns how many. */
size_t jit_tables_read_code(const struct jit_tables *tables, const struct jit_function *function,
			    uint64_t address, uint8_t *bytes, size_t size);

void jit_tables_free(struct jit_tables *tables);
