#include "base/range_index.h"

#include "base/sort.h"

#define NO_RANGE UINT32_MAX

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t value)
{
	if (start < end)
		array_push(&index->ranges, (struct range){ start, end, value, NO_RANGE });
}

/* Follows `outer` from range `at` to the first range that ends after `address`. */
static uint32_t reaching(const struct range_index *index, uint32_t at, uint64_t address)
{
	while (at != NO_RANGE && index->ranges.items[at].end <= address)
		at = index->ranges.items[at].outer;
	return at;
}

void range_index_finish(struct range_index *index)
{
	struct range *ranges = index->ranges.items;

	sort_by_leading_u64(ranges, index->ranges.count, sizeof *ranges);
	for (uint32_t i = 0; i < index->ranges.count; i++)
		ranges[i].outer = reaching(index, i - 1, ranges[i].start);
}

static uint32_t count_starting_by(const struct range_index *index, uint64_t address)
{
	return (uint32_t)count_by_leading_u64(index->ranges.items, index->ranges.count,
					      sizeof(struct range), address);
}

const struct range *range_index_find(const struct range_index *index, uint64_t address)
{
	uint32_t at = reaching(index, count_starting_by(index, address) - 1, address);

	return at == NO_RANGE ? NULL : &index->ranges.items[at];
}

const struct range *range_index_after(const struct range_index *index, uint64_t address)
{
	uint32_t at = count_starting_by(index, address);

	return at < index->ranges.count ? &index->ranges.items[at] : NULL;
}

void range_index_free(struct range_index *index)
{
	array_free(&index->ranges);
}
