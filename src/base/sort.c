#include "base/sort.h"

#include "base/cursor.h"
#include "base/memory.h"

#include <stdlib.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEWEST_RUNS_FOR_DIGITS = 64 };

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

/* Items are a few words long, for which this beats a call to memcpy. */
static void copy_item(char *to, const char *from, size_t size)
{
	for (size_t word = 0; word < size; word += sizeof(uint32_t))
		memcpy(to + word, from + word, sizeof(uint32_t));
}

static char *merge(char *to, const char *left, const char *middle, const char *end, size_t size)
{
	const char *right = middle;

	while (left < middle && right < end) {
		const char **next = key(right) < key(left) ? &right : &left;

		copy_item(to, *next, size);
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

/* Each pass moves all items from one side to the other. */
struct sides {
	char *from, *to;
	size_t total, item_size;
};

static void change_sides(struct sides *sides)
{
	char *const filled = sides->to;

	sides->to = sides->from;
	sides->from = filled;
}

static void merge_runs(struct sides *sides)
{
	for (size_t runs = 2; runs > 1; change_sides(sides)) {
		const char *const last = sides->from + sides->total;
		char *out = sides->to;

		runs = 0;
		for (const char *at = sides->from; at < last; runs++) {
			const char *middle = run_end(at, last, sides->item_size);
			const char *end = run_end(middle, last, sides->item_size);

			out = merge(out, at, middle, end, sides->item_size);
			at = end;
		}
	}
}

static void sort_by_digit(struct sides *sides, unsigned shift)
{
	const char *const end = sides->from + sides->total;
	const size_t size = sides->item_size;
	size_t places[DIGITS + 1] = { 0 };

	for (const char *at = sides->from; at < end; at += size)
		places[(key(at) >> shift) % DIGITS + 1] += size;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (const char *at = sides->from; at < end; at += size) {
		size_t *place = &places[(key(at) >> shift) % DIGITS];

		copy_item(sides->to + *place, at, size);
		*place += size;
	}
	change_sides(sides);
}

/* Merging takes a pass for each doubling of the runs, and the other way one for each digit that
 * varies. Addresses in one binary have three or four. */
static void sort_either_way(struct sides *sides)
{
	const size_t size = sides->item_size;
	uint64_t varying = 0;
	size_t runs = 1;

	for (const char *at = sides->from + size; at < sides->from + sides->total; at += size) {
		varying |= key(at) ^ key(at - size);
		runs += key(at) < key(at - size);
	}
	if (runs < FEWEST_RUNS_FOR_DIGITS) {
		merge_runs(sides);
		return;
	}
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
		if ((varying >> shift) % DIGITS)
			sort_by_digit(sides, shift);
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
	struct sides sides = { items, spare, total, item_size };

	sort_either_way(&sides);
	if (sides.from != items)
		memcpy(items, sides.from, total);
	free(spare);
}
