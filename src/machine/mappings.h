/* The code that is mapped in one process, or in the kernel. All zeroes is an empty set. */
#pragma once

#include "base/array.h"
#include "binary/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t to_offset; /* added to an address, gives the offset in the binary */
	struct binary *binary;
};

struct mappings {
	ARRAY(struct mapping) sorted;
	uint64_t version; /* the machine changes it whenever they change */
};

/* Replaces whatever it overlaps, as mmap does. A mapping without a binary only removes. Returns
 * whether anything changed. */
bool mappings_add(struct mappings *mappings, struct mapping mapping);
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
void mappings_copy(struct mappings *to, const struct mappings *from);
