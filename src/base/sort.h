/* A stable sort by a number. It is quickest on a few sorted runs, as rings and DWARF ranges have.
 */
#pragma once

#include "base/cursor.h"

#include <stddef.h>

/* Sorts items whose first member is a uint64_t by that member. */
void sort_by_leading_u64(void *all, size_t count, size_t item_size);

/* Of items in that order, how many have a first member of at most `key`. */
static inline size_t count_by_leading_u64(const void *all, size_t count, size_t item_size,
					  uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (load_u64((const char *)all + middle * item_size, false) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
