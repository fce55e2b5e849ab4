/* A .debug_line section, in both byte orders. */
#include "fuzzing.h"

#include "base/text.h"
#include "binary/dwarf/line_files.h"

enum { MOST_PATHS = 64 };

static void read_and_look_up(struct cursor section)
{
	struct line_table table = { 0 };
	struct line_files files = { 0 };
	struct file_lists lists;

	line_table_read(&table, section, 0);
	array_for_each (row, &table.rows) {
		const struct line_row *found = line_table_find(&table, row->address);

		require(!found || (found >= table.rows.items && found <= array_last(&table.rows) &&
				   found->address <= row->address));
	}
	if (line_table_find_files(section, 0, &lists))
		line_files_read(&files, &lists, &(struct line_strings){ section, section }, "/");
	for (size_t i = 0; i <= files.files.count && i < MOST_PATHS; i++) {
		const char *path = line_files_path(&files, i);

		require(!path || text_ends_with(path, files.files.items[i].name));
	}
	line_files_free(&files);
	line_table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_and_look_up(cursor_over(data, size, false));
	read_and_look_up(cursor_over(data, size, true));
	return 0;
}
