/* Numbers distinct byte strings 0, 1, 2... in the order first seen, and keeps one copy of each.
 * Copies are aligned, end with an extra NUL and never move. All zeroes is an empty interner. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

struct interned {
	const void *bytes;
	size_t size;
};

struct interner {
	ARRAY(struct interned) values;
	struct map by_hash;
	struct arena arena;
};

uint32_t intern(struct interner *interner, const void *bytes, size_t size);
/* The number of `bytes`, or MAP_ABSENT. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);
/* The one copy of `text`, so that equal texts have equal addresses. */
const char *intern_text(struct interner *interner, const char *text);
/* For one that holds texts: the place of each in the order of strcmp. The caller frees them. */
uint32_t *interner_ranks(const struct interner *interner);
void interner_free(struct interner *interner);
