/* Finds the innermost of a set of address ranges, which may nest or overlap, that holds an address.
 * Add the ranges, call range_index_finish, then look up. All zeroes is an empty index. */
#pragma once

#include "base/array.h"

#include <stdint.h>

struct range {
	uint64_t start, end;
	uint32_t value;
	uint32_t outer; /* the nearest earlier range that reaches past this one's start */
};

struct range_index {
	ARRAY(struct range) ranges;
};

/* An empty range is ignored. Of ranges with one start, the one added last is the innermost. */
void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t value);
void range_index_finish(struct range_index *index);
const struct range *range_index_find(const struct range_index *index, uint64_t address);
/* The first range that starts after `address`, or NULL. */
const struct range *range_index_after(const struct range_index *index, uint64_t address);
void range_index_free(struct range_index *index);
