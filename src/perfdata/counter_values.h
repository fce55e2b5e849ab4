/* The values of a counter or a group, as an event's read_format lays them out. */
#pragma once

#include "base/cursor.h"

struct counter_values {
	struct cursor rest;
	size_t size, id_offset; /* of each value; `id_offset` is 0 if there are no ids */
};

struct counter_value {
	uint64_t value, id;
};

struct counter_values counter_values_decode(struct cursor *body, uint64_t read_format);

/* There must be some left. */
struct counter_value counter_values_next(struct counter_values *values);
