#include "testing.h"

enum { KEYS = 600, SUBKEYS = 4 };

/* Keys that differ only in their high bits, and the two extremes. */
static uint64_t key_numbered(uint32_t number)
{
	return number == 1 ? UINT64_MAX : (uint64_t)number << 48;
}

TEST(an_empty_map_has_nothing)
{
	struct map map = { 0 };

	assert_int_equal(map_get(&map, 0, 0), MAP_ABSENT);
	map_free(&map);
}

TEST(agrees_with_a_table_while_it_grows)
{
	static uint32_t model[KEYS][SUBKEYS];
	struct random random = { 1 };
	struct map map = { 0 };
	size_t distinct = 0;

	for (size_t i = 0; i < (size_t)KEYS * SUBKEYS; i++)
		model[i / SUBKEYS][i % SUBKEYS] = MAP_ABSENT;
	for (uint32_t step = 0; step < 20000; step++) {
		uint32_t key = random_below(&random, KEYS), subkey = random_below(&random, SUBKEYS);

		assert_int_equal(map_get(&map, key_numbered(key), subkey), model[key][subkey]);
		if (step % 4)
			continue;

		uint32_t *slot = map_slot(&map, key_numbered(key), subkey);

		assert_int_equal(*slot, model[key][subkey]);
		distinct += *slot == MAP_ABSENT;
		*slot = model[key][subkey] = step;
		assert_int_equal(map.count, distinct);
	}
	map_free(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_map_has_nothing),
		cmocka_unit_test(agrees_with_a_table_while_it_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
