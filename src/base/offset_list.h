/* Places in a file. An array, as array.h has them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct offset_list {
	uint64_t *items;
	size_t count, capacity;
};
