#pragma once

#include <stdint.h>

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* A mean and its spread, kept up one number at a time. All zeroes has had none. */
struct series {
	double count, mean, squared_deviations;
};

void series_add(struct series *series, double number);
/* The standard error of the mean, and the same in percent of the mean. */
double series_error(const struct series *series);
double series_error_percent(const struct series *series);
