/* A growing array of any type. All zeroes is an empty one. Growing moves the items. */
#pragma once

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

NEVER_NULL static inline void *array_grown(void *items, size_t *capacity, size_t needed,
					   size_t item_size)
{
	if (items && needed <= *capacity)
		return items;
	*capacity = size_max(size_max(needed, 8), *capacity + *capacity / 2);
	return reallocate(items, *capacity, item_size);
}

#define array_reserve(array, needed)                                                               \
	((array)->items = array_grown((array)->items, &(array)->capacity, (needed),                \
				      sizeof *(array)->items))

/* Adds `more` items, not initialised, and gives the first. */
#define array_extend(array, more)                                                                  \
	(array_reserve(array, (array)->count + (more)), (array)->count += (more),                  \
	 (array)->items + (array)->count - (more))

/* Adds items that are all zeroes until there are at least `least`. */
#define array_grow_zeroed(array, least)                                                            \
	while ((array)->count < (least))                                                           \
	memset(array_extend(array, 1), 0, sizeof *(array)->items)

/* The value must not depend on the array's own count. */
#define array_push(array, ...) ((void)(*array_extend(array, 1) = (__VA_ARGS__)))

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                                 \
	((array)->count > 1                                                                        \
		 ? qsort((array)->items, (array)->count, sizeof *(array)->items, (compare))        \
		 : (void)0)

#define array_free(array)                                                                          \
	((void)(free((array)->items), (array)->items = NULL,                                       \
		(array)->count = (array)->capacity = 0))

#define array_for_each(item, array)                                                                \
	for (__typeof__(*(array)->items) *(item) = (array)->items;                                 \
	     (item) && (item) < (array)->items + (array)->count; (item)++)
