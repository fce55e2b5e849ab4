#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Up to this, moving the keys less often is worth more than the room. */
enum { SMALL_CAPACITY = 1 << 15 };

static struct map_slot *probe(const struct map *map, uint64_t key, uint32_t subkey)
{
	size_t mask = map->capacity - 1;
	size_t at = (size_t)hash_mix(key + (subkey + UINT64_C(1)) * map->seed) & mask;

	for (;; at = (at + 1) & mask) {
		struct map_slot *slot = &map->slots[at];

		if (slot->value == MAP_ABSENT || (slot->key == key && slot->subkey == subkey))
			return slot;
	}
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = size_max(old.capacity * (old.capacity < SMALL_CAPACITY ? 4 : 2), 16);
	map->slots = reallocate(NULL, map->capacity, sizeof *map->slots);
	memset(map->slots, 0xff, map->capacity * sizeof *map->slots);
	/* The address differs from run to run, so no input can be made to collide. */
	map->seed = hash_mix((uintptr_t)map->slots) | 1;
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value != MAP_ABSENT)
			*probe(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
	free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key, uint32_t subkey)
{
	return map->count ? probe(map, key, subkey)->value : MAP_ABSENT;
}

uint32_t *map_slot(struct map *map, uint64_t key, uint32_t subkey)
{
	if (map->count * 3 >= map->capacity * 2)
		grow(map);

	struct map_slot *slot = probe(map, key, subkey);

	if (slot->value == MAP_ABSENT) {
		slot->key = key;
		slot->subkey = subkey;
		map->count++;
	}
	return &slot->value;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
