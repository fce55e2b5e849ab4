/* A .debug_line section, in both byte orders. */
#include "fuzzing.h"

#include "binary/line_table.h"

static void read_and_look_up(struct cursor section)
{
	struct line_table table = { 0 };

	line_table_read(&table, section, 0);
	array_for_each (row, &table.rows) {
		const struct line_row *found = line_table_find(&table, row->address);

		require(!found || (found >= table.rows.items && found <= array_last(&table.rows) &&
				   found->address <= row->address));
	}
	line_table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_and_look_up(cursor_over(data, size, false));
	read_and_look_up(cursor_over(data, size, true));
	return 0;
}
