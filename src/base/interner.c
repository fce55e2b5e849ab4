#include "base/interner.h"

#include <stdbool.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Strings with one hash are told apart by their rank, which is the map's subkey. */
struct place {
	uint64_t hash;
	uint32_t rank;
	uint32_t id;
};

static struct place search(const struct interner *interner, const void *bytes, size_t size)
{
	struct place place = { .hash = size ? XXH3_64bits(bytes, size) : 0 };

	for (;; place.rank++) {
		place.id = map_get(&interner->by_hash, place.hash, place.rank);
		if (place.id == MAP_ABSENT)
			return place;

		const struct interned *known = &interner->values.items[place.id];

		if (known->size == size && (!size || memcmp(known->bytes, bytes, size) == 0))
			return place;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	return search(interner, bytes, size).id;
}

uint32_t intern(struct interner *interner, const void *bytes, size_t size)
{
	struct place place = search(interner, bytes, size);

	if (place.id == MAP_ABSENT) {
		place.id = (uint32_t)interner->values.count;
		*map_slot(&interner->by_hash, place.hash, place.rank) = place.id;
		array_push(
			&interner->values,
			(struct interned){ arena_copy_text(&interner->arena, bytes, size), size });
	}
	return place.id;
}

const char *intern_text(struct interner *interner, const char *text)
{
	uint32_t id = intern(interner, text, strlen(text));

	return interner->values.items[id].bytes;
}

static int compare_texts(const void *left, const void *right, void *values)
{
	const struct interned *texts = values;

	return strcmp(texts[*(const uint32_t *)left].bytes, texts[*(const uint32_t *)right].bytes);
}

uint32_t *interner_ranks(const struct interner *interner)
{
	const size_t count = interner->values.count;
	uint32_t *order = allocate_zeroed(count, sizeof *order),
		 *ranks = allocate_zeroed(count, sizeof *ranks);

	for (uint32_t id = 0; id < count; id++)
		order[id] = id;
	qsort_r(order, count, sizeof *order, compare_texts, interner->values.items);
	for (uint32_t rank = 0; rank < count; rank++)
		ranks[order[rank]] = rank;
	free(order);
	return ranks;
}

void interner_free(struct interner *interner)
{
	array_free(&interner->values);
	map_free(&interner->by_hash);
	arena_free(&interner->arena);
}
