#pragma once

#include <stddef.h>
#include <stdint.h>

/* A copy of some of another process's memory. */
struct memory_span {
	uint64_t start; /* the address that the first byte had */
	const uint8_t *bytes;
	size_t size;
};
