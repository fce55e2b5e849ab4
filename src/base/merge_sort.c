#include "base/merge_sort.h"

#include "base/cursor.h"
#include "base/memory.h"

#include <stdlib.h>

static uint64_t key(const char *item)
{
	return load_u64(item, false);
}

static const char *run_end(const char *at, const char *end, size_t size)
{
	if (at == end)
		return end;
	for (at += size; at < end && key(at - size) <= key(at); at += size)
		;
	return at;
}

static char *merge(char *to, const char *left, const char *middle, const char *end, size_t size)
{
	const char *right = middle;

	while (left < middle && right < end) {
		const char **next = key(right) < key(left) ? &right : &left;

		/* Items are a few words long, for which this beats a call to memcpy. */
		for (size_t word = 0; word < size; word += sizeof(uint32_t))
			memcpy(to + word, *next + word, sizeof(uint32_t));
		to += size;
		*next += size;
	}
	to = mempcpy(to, left, (size_t)(middle - left));
	return mempcpy(to, right, (size_t)(end - right));
}

void sort_by_leading_u64(void *items, size_t count, size_t item_size)
{
	size_t total = count * item_size;
	char *from = items;

	if (count < 2 || run_end(from, from + total, item_size) == from + total)
		return;

	char *spare = reallocate(NULL, count, item_size);
	char *to = spare;

	for (size_t runs = 2; runs > 1;) {
		char *out = to;

		runs = 0;
		for (const char *at = from; at < from + total; runs++) {
			const char *middle = run_end(at, from + total, item_size);
			const char *end = run_end(middle, from + total, item_size);

			out = merge(out, at, middle, end, item_size);
			at = end;
		}
		out = from;
		from = to;
		to = out;
	}
	if (from != items)
		memcpy(items, from, total);
	free(spare);
}
