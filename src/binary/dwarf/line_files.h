/* The source files that one table of lines names. libdw gives these only after it has run and
 * sorted the whole table. */
#pragma once

#include "base/arena.h"
#include "binary/dwarf/line_table.h"

/* .debug_line_str and .debug_str */
struct line_strings {
	struct cursor own, common;
};

struct line_file {
	const char *name; /* or NULL */
	uint64_t folder;
	const char *path; /* once it has been asked for */
};

struct line_file_list {
	struct line_file *items;
	size_t count, capacity;
};

/* All zeroes is an empty list. */
struct line_files {
	struct line_file_list folders, files;
	struct arena arena;
};

/* All the texts must outlast the list. `unit_folder`, where it was compiled, may be NULL. */
void line_files_read(struct line_files *list, const struct file_lists *stored,
		     const struct line_strings *strings, const char *unit_folder);

/* As whole as the table allows, or NULL. It lasts as long as the list. */
const char *line_files_path(struct line_files *list, uint64_t index);

void line_files_free(struct line_files *list);
