/* How many durations fall in each range. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { HISTOGRAM_BUCKETS = 22 };

/* All zeroes is an empty one, whose ranges double from a microsecond up. */
struct histogram {
	bool is_linear; /* in steps of 100 microseconds */
	uint64_t counts[HISTOGRAM_BUCKETS], total;
};

void histogram_add(struct histogram *histogram, uint64_t ns);
void histogram_print(FILE *out, const struct histogram *histogram);
