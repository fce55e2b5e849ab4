#include "binary/elf/symbol_table.h"

#include "base/sort.h"

#include <string.h>

/* The name that a programmer would have written tends to be public and without underscores. */
static bool is_better_name(const struct symbol *a, const struct symbol *b)
{
	size_t underscores_a = strspn(a->name, "_"), underscores_b = strspn(b->name, "_");

	if (a->unsized != b->unsized)
		return b->unsized;
	if (a->unsized) /* the later one, unless it is a mere boundary */
		return a->start < a->end;
	if (a->binding != b->binding)
		return a->binding > b->binding;
	if (underscores_a != underscores_b)
		return underscores_a < underscores_b;
	return strlen(a->name) > strlen(b->name);
}

static void drop_aliases(struct symbol_table *table)
{
	struct symbol *kept = NULL;

	array_for_each (symbol, &table->symbols) {
		if (!kept || kept->start != symbol->start) {
			*(kept = kept ? kept + 1 : table->symbols.items) = *symbol;
			continue;
		}

		bool is_better = is_better_name(symbol, kept);

		/* .dynsym repeats .symtab. */
		if (!symbol->unsized && !kept->unsized && strcmp(symbol->name, kept->name) != 0)
			array_push(&table->aliases, is_better ? *kept : *symbol);
		if (is_better)
			*kept = *symbol;
	}
	table->symbols.count = kept ? (size_t)(kept - table->symbols.items) + 1 : 0;
}

void symbol_table_finish(struct symbol_table *table)
{
	uint64_t sized_end = 0;

	sort_by_leading_u64(table->symbols.items, table->symbols.count, sizeof(struct symbol));
	drop_aliases(table);
	array_reserve(&table->index.ranges, table->symbols.count);
	for (uint32_t i = 0; i < table->symbols.count; i++) {
		struct symbol *symbol = &table->symbols.items[i];

		if (symbol->unsized && symbol->start < sized_end)
			continue; /* a label inside a function */
		if (symbol->unsized && i + 1 < table->symbols.count &&
		    symbol[1].start < symbol->end)
			symbol->end = symbol[1].start;
		if (!symbol->unsized && symbol->end > sized_end)
			sized_end = symbol->end;
		range_index_add(&table->index, symbol->start, symbol->end, i);
	}
	range_index_finish(&table->index);
}

struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct range *range = range_index_find(&table->index, address);

	return range ? &table->symbols.items[range->value] : NULL;
}

const struct symbol *symbol_table_aliases(const struct symbol_table *table,
					  const struct symbol *symbol, size_t *count)
{
	const struct symbol *aliases = table->aliases.items;
	size_t low = 0, high = table->aliases.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (aliases[middle].start < symbol->start)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < table->aliases.count && aliases[high].start == symbol->start)
		high++;
	*count = high - low;
	return *count ? aliases + low : NULL;
}

void symbol_table_free(struct symbol_table *table)
{
	array_free(&table->aliases);
	array_free(&table->sources);
	array_free(&table->symbols);
	range_index_free(&table->index);
}
