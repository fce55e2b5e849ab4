/* A hash map from a pair of numbers to a 32-bit value, usually an index into an array that the
 * caller keeps. All zeroes is an empty map. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

struct map_slot {
	uint64_t key;
	uint32_t subkey;
	uint32_t value;
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
	uint64_t seed;
};

/* Spreads the bits of `value` over the whole result. */
static inline uint64_t hash_mix(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
	value = (value ^ value >> 29) * 0xd6e8feb86659fd93;
	return value ^ value >> 32;
}

/* The value, or MAP_ABSENT. */
uint32_t map_get(const struct map *map, uint64_t key, uint32_t subkey);

/* Where the value is kept, until the next call that adds a key. For a new key it holds MAP_ABSENT,
 * which the caller must replace. */
uint32_t *map_slot(struct map *map, uint64_t key, uint32_t subkey);

/* For numbering keys as they come: the key's value, which is `next` if the key is new. */
static inline uint32_t map_number(struct map *map, uint64_t key, uint32_t subkey, size_t next)
{
	uint32_t *value = map_slot(map, key, subkey);

	if (*value == MAP_ABSENT)
		*value = (uint32_t)next;
	return *value;
}

void map_free(struct map *map);
