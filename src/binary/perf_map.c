#include "binary/perf_map.h"

#include "base/text.h"

/* START SIZE NAME */
void perf_map_add_symbols(struct symbol_table *table, struct buffer *text)
{
	char *rest = text_after_bom((char *)text->items);

	for (char *line; (line = text_next_item(&rest, "\r\n"));) {
		uint64_t start = strtoull(line, &line, 16);
		uint64_t size = strtoull(line, &line, 16);

		line += strspn(line, " \t");
		if (size && *line)
			array_push(&table->symbols, (struct symbol){ .start = start,
								     .end = start + size,
								     .name = line });
	}
}
