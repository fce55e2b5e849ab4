#pragma once

#include "base/buffer.h"

/* In three digits and a unit, as one word: 1.25s, 310ms, or for events that are no time 42.0M. */
static inline void amount_add(struct buffer *out, double amount, bool is_nanoseconds)
{
	static const char *const times[] = { "ns", "us", "ms", "s" }, *const counts[] = { "", "K",
											  "M",
											  "G" };
	size_t unit = 0;

	for (; amount >= 999.5 && unit + 1 < COUNT_OF(times); unit++)
		amount /= 1000;
	buffer_format(out, "%.*f%s",
		      !unit || amount >= 99.95 ? 0
		      : amount >= 9.995	       ? 1
					       : 2,
		      amount, amount <= 0 ? "" : (is_nanoseconds ? times : counts)[unit]);
}
