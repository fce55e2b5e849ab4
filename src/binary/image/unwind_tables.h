/* The unwind tables of one binary, each read when it is first needed. Addresses are the binary's.
 */
#pragma once

#include "binary/binary.h"
#include "binary/elf/segments.h"
#include "binary/go/go_table.h"
#include "unwind/tables/cfi_table.h"
#include "unwind/tables/exidx.h"

/* Set `binary`, `code` and `segments`, and leave the rest as zeroes. */
struct unwind_tables {
	struct binary *binary;
	const struct elf_file *code;
	const struct segments *segments;

	bool has_read_loaded, has_read_debug_frame, has_read_go;
	struct cfi_table eh_frame, debug_frame;
	struct exidx_table exidx;
	struct go_table *go;
};

/* NULL unless it is a Go program. */
struct go_table *unwind_tables_go(struct unwind_tables *tables);

/* From .eh_frame, or else .debug_frame. */
bool unwind_tables_find(struct unwind_tables *tables, uint64_t address, struct frame_row *row,
			struct fde *fde);
bool unwind_tables_find_in_exidx(struct unwind_tables *tables, uint64_t address,
				 struct frame_row *row);

/* Where the function that holds `address` starts, by .eh_frame or .debug_frame; or 0. */
uint64_t unwind_tables_function_start(struct unwind_tables *tables, uint64_t address);

/* Where the first function after `address` starts, or UINT64_MAX. */
uint64_t unwind_tables_next_start(struct unwind_tables *tables, uint64_t address);
/* The same without .debug_frame, which can mean looking for another file. */
uint64_t unwind_tables_next_loaded_start(struct unwind_tables *tables, uint64_t address);

void unwind_tables_free(struct unwind_tables *tables);
