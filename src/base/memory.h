/* Allocation. These never return NULL: when memory runs out they say so and end the process.
 * Sizes that come from input are checked against the input's length before they get here. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

static inline size_t size_min(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
	return a > b ? a : b;
}

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

NEVER_NULL void *allocate_zeroed(size_t count, size_t size);
NEVER_NULL void *reallocate(void *old, size_t count, size_t size);
NEVER_NULL void *copy_bytes(const void *bytes, size_t size);
NEVER_NULL char *copy_string(const char *text);
NEVER_NULL char *format_string(const char *format, ...) PRINTF_LIKE(1, 2);

/* Passes on the result of a library's own allocation, under the same policy. */
NEVER_NULL void *allocated(void *memory);

/* For a program that reads a large file and ends: it keeps what it frees, and gets its memory a
 * huge page at a time. Call it before any other thread starts. Each that allocates much then calls
 * the second. */
void memory_favour_speed(void);
void memory_prepare_thread(void);
