/* Asks for memory ahead of its use. Any address will do. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64 };

static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	/* GCC drops the calls of a function that only prefetches, as having no effect. */
	__asm__ volatile("");
}

static inline void prefetch_bytes(const void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		prefetch((const char *)start + offset);
}
