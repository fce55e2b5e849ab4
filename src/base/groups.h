/* Items grouped by a small number, in linear time. Each group keeps the order of its items. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct groups {
	uint32_t *members; /* the items' indexes, one group after another */
	uint32_t *starts; /* by key, and one more for the end of the last */
};

struct members {
	const uint32_t *items;
	uint32_t count;
};

/* An item whose key is not below `key_count` is in no group. */
struct groups groups_of(const uint32_t *keys, size_t count, size_t key_count);

static inline struct members groups_at(const struct groups *groups, size_t key)
{
	return (struct members){ groups->members + groups->starts[key],
				 groups->starts[key + 1] - groups->starts[key] };
}

void groups_free(struct groups *groups);
