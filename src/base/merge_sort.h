/* A stable sort for arrays that consist of a few sorted runs, as rings, symbol tables and DWARF
 * ranges do. It takes one pass when there is one run. */
#pragma once

#include <stddef.h>

/* Sorts items whose first member is a uint64_t by that member. */
void sort_by_leading_u64(void *all, size_t count, size_t item_size);
