#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS UINT64_C(1000000)

static inline uint64_t ns_of_timespec(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return ns_of_timespec(now);
}

/* As perf spells it. */
static inline const char *clock_name(clockid_t clock)
{
	return clock == CLOCK_MONOTONIC	      ? "monotonic"
	       : clock == CLOCK_MONOTONIC_RAW ? "monotonic_raw"
	       : clock == CLOCK_REALTIME      ? "realtime"
	       : clock == CLOCK_BOOTTIME      ? "boottime"
	       : clock == CLOCK_TAI	      ? "tai"
					      : "(not found)";
}
