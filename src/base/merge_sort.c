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

/* The items before it are in their places already. */
static char *first_to_move(char *start, const char *end, size_t size)
{
	const char *sorted_end = run_end(start, end, size);
	uint64_t least = UINT64_MAX;

	for (const char *at = sorted_end; at < end; at += size)
		least = key(at) < least ? key(at) : least;
	while (sorted_end > start && key(sorted_end - size) > least)
		sorted_end -= size;
	return start + (sorted_end - start);
}

void sort_by_leading_u64(void *all, size_t count, size_t item_size)
{
	if (count < 2)
		return;

	char *const end_of_all = (char *)all + count * item_size;
	char *const items = first_to_move(all, end_of_all, item_size);
	const size_t total = (size_t)(end_of_all - items);

	if (!total)
		return;

	char *spare = reallocate(NULL, total, 1);
	char *from = items, *to = spare;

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
