/* The code that is mapped in one process, or in the kernel. All zeroes is an empty set. Each
 * mapping counts among its binary's users. */
#pragma once

#include "binary/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t to_offset; /* added to an address, gives the offset in the binary */
	struct binary *binary;
};

struct mappings {
	struct mapping_node *root; /* NULL if there are none */
	uint64_t version; /* the machine changes it whenever they change */
};

/* Replaces whatever it overlaps, as mmap does. A mapping without a binary only removes. Returns
 * whether anything changed. */
bool mappings_add(struct mappings *mappings, struct mapping mapping);

/* The same, but nothing is left of one that it overlaps in part. */
void mappings_replace_whole(struct mappings *mappings, struct mapping mapping);

/* The results last until the set changes. Of several that overlap, the lowest is given. */
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
const struct mapping *mappings_overlapping(const struct mappings *mappings, uint64_t start,
					   uint64_t end);

/* The last that starts at or below the address, or NULL. */
const struct mapping *mappings_at_or_below(const struct mappings *mappings, uint64_t address);

/* Where the lowest starts and the highest ends. Both are 0 if there are none. */
uint64_t mappings_start(const struct mappings *mappings);
uint64_t mappings_end(const struct mappings *mappings);

/* It takes no time or memory, however many there are. */
void mappings_copy(struct mappings *to, const struct mappings *from);

/* Frees them, and leaves the version. */
void mappings_clear(struct mappings *mappings);
