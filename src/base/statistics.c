#include "base/statistics.h"

#include <math.h>

/* Welford's method, which stays exact for counts that are large and close together. */
void series_add(struct series *series, double number)
{
	double deviation = number - series->mean;

	series->count++;
	series->mean += deviation / series->count;
	series->squared_deviations += deviation * (number - series->mean);
}

double series_error(const struct series *series)
{
	if (series->count < 2)
		return 0;
	return sqrt(series->squared_deviations / (series->count - 1) / series->count);
}

double series_error_percent(const struct series *series)
{
	return series->mean > 0 ? 100 * series_error(series) / series->mean : 0;
}
