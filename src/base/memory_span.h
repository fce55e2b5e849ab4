#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy of some of another process's memory. */
struct memory_span {
	uint64_t start; /* the address that the first byte had */
	const uint8_t *bytes;
	size_t size;
};

static inline bool memory_span_holds(const struct memory_span *span, uint64_t address, size_t size)
{
	return address - span->start < span->size && span->size - (address - span->start) >= size;
}
