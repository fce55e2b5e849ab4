#include "testing.h"

#include "base/range_index.h"

enum { SPACE = 200, MOST_RANGES = 40 };

/* Of those that hold the address, the one that starts last, and of those the one added last. */
static uint32_t innermost(const struct range *ranges, uint32_t count, uint64_t address)
{
	uint32_t best = MAP_ABSENT;

	for (uint32_t i = 0; i < count; i++)
		if (ranges[i].start <= address && address < ranges[i].end &&
		    (best == MAP_ABSENT || ranges[i].start >= ranges[best].start))
			best = i;
	return best;
}

static uint64_t next_start(const struct range *ranges, uint32_t count, uint64_t address)
{
	uint64_t best = UINT64_MAX;

	for (const struct range *range = ranges; range < ranges + count; range++)
		if (range->start < range->end && range->start > address && range->start < best)
			best = range->start;
	return best;
}

static void check_against_search(const struct range *ranges, uint32_t count)
{
	struct range_index index = { 0 };

	for (uint32_t i = 0; i < count; i++)
		range_index_add(&index, ranges[i].start, ranges[i].end, i);
	range_index_finish(&index);
	for (uint64_t address = 0; address <= 2 * SPACE; address++) {
		const struct range *found = range_index_find(&index, address);
		const struct range *after = range_index_after(&index, address);

		assert_int_equal(found ? found->value : MAP_ABSENT,
				 innermost(ranges, count, address));
		assert_int_equal(after ? after->start : UINT64_MAX,
				 next_start(ranges, count, address));
	}
	range_index_free(&index);
}

TEST(overlapping_and_empty_ranges_agree_with_a_search)
{
	struct random random = { 1 };
	struct range ranges[MOST_RANGES];

	for (uint32_t round = 0; round < 300; round++) {
		uint32_t count = round % MOST_RANGES;

		for (uint32_t i = 0; i < count; i++) {
			ranges[i].start = random_below(&random, SPACE);
			ranges[i].end = ranges[i].start + random_below(&random, i % 4 ? 8 : SPACE);
		}
		check_against_search(ranges, count);
	}
}

TEST(nested_ranges_agree_with_a_search)
{
	struct random random = { 2 };
	struct range ranges[MOST_RANGES] = { { .start = 0, .end = SPACE } };

	for (int round = 0; round < 200; round++) {
		for (uint32_t i = 1; i < MOST_RANGES; i++) {
			struct range outer = ranges[random_below(&random, i)];
			uint64_t skipped =
				i % 2 ? 0 : random_below(&random, outer.end - outer.start);

			ranges[i].start = outer.start + skipped;
			ranges[i].end =
				outer.end - random_below(&random, outer.end - ranges[i].start);
		}
		check_against_search(ranges, MOST_RANGES);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_and_empty_ranges_agree_with_a_search),
		cmocka_unit_test(nested_ranges_agree_with_a_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
