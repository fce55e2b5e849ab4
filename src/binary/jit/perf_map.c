#include "binary/jit/perf_map.h"

#include "base/sort.h"
#include "base/text.h"

/* The file has no times, so where code was replaced, the last word counts. Names point into the
 * file, which makes a later line's the higher address. */
static void drop_replaced(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	size_t kept = 0;

	sort_by_leading_u64(symbols, table->symbols.count, sizeof *symbols);
	array_for_each (symbol, &table->symbols) {
		if (!kept || symbols[kept - 1].end <= symbol->start)
			symbols[kept++] = *symbol;
		else if (symbol->name > symbols[kept - 1].name)
			symbols[kept - 1] = *symbol;
	}
	table->symbols.count = kept;
}

/* START SIZE NAME */
void perf_map_add_lines(struct symbol_table *table, struct buffer *text)
{
	char *rest = text_after_bom((char *)text->items);

	for (char *line; (line = text_next_item(&rest, "\r\n"));) {
		uint64_t start = strtoull(line, &line, 16);
		uint64_t size = strtoull(line, &line, 16);

		line += strspn(line, " \t");
		if (start + size > start && *line)
			array_push(&table->symbols, (struct symbol){ .start = start,
								     .end = start + size,
								     .name = line });
	}
}

void perf_map_add_symbols(struct symbol_table *table, struct buffer *text)
{
	perf_map_add_lines(table, text);
	drop_replaced(table);
}
