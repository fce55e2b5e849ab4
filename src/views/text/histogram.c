#include "views/text/histogram.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <inttypes.h>

enum { LAST = HISTOGRAM_BUCKETS - 1, LINEAR_STEP_US = 100, LONGEST_BAR = 40 };

#define RULE " -------------------------------------------------------------------\n"

void histogram_add(struct histogram *histogram, uint64_t ns)
{
	uint64_t us = ns / 1000;
	uint64_t bucket = histogram->is_linear ? us / LINEAR_STEP_US
			  : us		       ? 64 - (uint64_t)__builtin_clzll(us)
					       : 0;

	histogram->counts[bucket < LAST ? bucket : LAST]++;
	histogram->total++;
}

/* As in perf, a millisecond of the doubling ranges is 1,024 microseconds. */
static void name_range(char *text, size_t size, unsigned bucket, bool is_linear)
{
	if (!bucket)
		snprintf(text, size, "< %d us", is_linear ? LINEAR_STEP_US : 1);
	else if (bucket == LAST)
		snprintf(text, size, is_linear ? ">= 2.1 ms" : ">= 1.05 s");
	else if (is_linear && bucket < 10)
		snprintf(text, size, "%u - %u us", bucket * LINEAR_STEP_US,
			 (bucket + 1) * LINEAR_STEP_US);
	else if (is_linear)
		snprintf(text, size, "%.1f - %.1f ms", bucket / 10.0, (bucket + 1) / 10.0);
	else
		snprintf(text, size, "%u - %u %s", 1U << (bucket - 1) % 10, 2U << (bucket - 1) % 10,
			 bucket <= 10 ? "us" : "ms");
}

void histogram_print(FILE *out, const struct histogram *histogram)
{
	fputs(RULE "  Latency Range    |      Count |    Pct | Histogram Graph\n" RULE, out);
	for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
		uint64_t count = histogram->counts[bucket];
		char range[32];

		if (!count)
			continue;
		name_range(range, sizeof range, bucket, histogram->is_linear);
		fprintf(out, "  %-16s | %10" PRIu64 " | %5.1f%% | %.*s\n", range, count,
			percent_of(count, histogram->total),
			(int)size_max((size_t)(count * LONGEST_BAR / histogram->total), 1),
			"########################################");
	}
	fputs(RULE, out);
}
