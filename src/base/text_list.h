/* Texts that another owns. An array, as array.h has them. */
#pragma once

#include "base/array.h"

struct text_list {
	const char **items;
	size_t count, capacity;
};
