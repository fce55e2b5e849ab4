#include "testing.h"

#include "base/sort.h"

#include <stdlib.h>

struct item {
	uint64_t key;
	uint64_t position; /* before sorting, which makes qsort stable */
	uint64_t payload;
};

static int by_key_and_position(const void *first, const void *second)
{
	const struct item *a = first, *b = second;

	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->position, b->position);
}

static void check_against_qsort(struct random *random, size_t count,
				uint64_t (*next_key)(struct random *random, uint64_t previous))
{
	struct item *items = allocate_zeroed(count + 1, sizeof *items);
	uint64_t key = 0;

	for (size_t i = 0; i < count; i++) {
		key = next_key(random, key);
		items[i] = (struct item){ key, i, random_u64(random) };
	}

	/* The spare item at the end must be left alone. */
	struct item *expected = copy_bytes(items, (count + 1) * sizeof *items);

	qsort(expected, count, sizeof *items, by_key_and_position);
	sort_by_leading_u64(items, count, sizeof *items);
	assert_memory_equal(items, expected, (count + 1) * sizeof *items);
	free(items);
	free(expected);
}

static void check_all_sizes(uint64_t (*next_key)(struct random *random, uint64_t previous))
{
	struct random random = { 1 };

	for (size_t count = 0; count < 20000; count += 1 + count / 8)
		check_against_qsort(&random, count, next_key);
}

static uint64_t scattered(struct random *random, uint64_t previous)
{
	return previous ^ random_u64(random);
}

static uint64_t one_of_a_few(struct random *random, uint64_t previous)
{
	return (previous + random_below(random, 4)) % 4;
}

static uint64_t rising_in_runs(struct random *random, uint64_t previous)
{
	return random_below(random, 100) ? previous + random_below(random, 3) : 0;
}

static uint64_t falling(struct random *random, uint64_t previous)
{
	return previous - random_below(random, 2);
}

TEST(sorts_by_all_64_bits)
{
	check_all_sizes(scattered);
}

TEST(keeps_equal_keys_in_order)
{
	check_all_sizes(one_of_a_few);
}

TEST(merges_runs)
{
	check_all_sizes(rising_in_runs);
}

TEST(sorts_falling_keys)
{
	check_all_sizes(falling);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_by_all_64_bits),
		cmocka_unit_test(keeps_equal_keys_in_order),
		cmocka_unit_test(merges_runs),
		cmocka_unit_test(sorts_falling_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
