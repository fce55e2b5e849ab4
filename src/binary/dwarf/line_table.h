/* One compile unit's table of lines, from .debug_line.
 *
 * libdw sorts all of a unit's rows by address. A linker that drops a function moves its rows to
 * address 0, from where those of a long one reach into live code and are mixed with its rows. This
 * keeps each sequence of rows apart, and leaves out the dropped ones. */
#pragma once

#include "base/cursor.h"
#include "base/range_index.h"

struct line_row {
	uint64_t address;
	uint32_t file; /* an index into the unit's files */
	uint32_t line;
};

/* The end of a table's header, which line_files.h reads. */
struct file_lists {
	struct cursor bytes;
	uint16_t version;
	uint8_t offset_size;
};

/* All zeroes is an empty table. */
struct line_table {
	ARRAY(struct line_row) rows;
	ARRAY(size_t) sequence_ends; /* for each, the index after that of its last row */
	struct range_index sequences;
};

/* Whether DWARF that starts at `address` describes code that the linker dropped. */
static inline bool code_was_dropped(uint64_t address)
{
	return address <= 1;
}

/* Reads the table at `offset` in .debug_line. Of a malformed one, it keeps the whole sequences. */
void line_table_read(struct line_table *table, struct cursor section, uint64_t offset);

/* Reads only its header. */
bool line_table_find_files(struct cursor section, uint64_t offset, struct file_lists *lists);

/* The row that covers `address`, or NULL. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

void line_table_free(struct line_table *table);
