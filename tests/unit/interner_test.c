#include "testing.h"

#include "base/interner.h"

#include <string.h>

enum { LONGEST = 6, STEPS = 4000 };

struct seen {
	uint8_t bytes[LONGEST];
	size_t size;
	const void *copy;
};

static uint32_t search(const struct seen *all, uint32_t count, const struct seen *wanted)
{
	for (uint32_t i = 0; i < count; i++)
		if (all[i].size == wanted->size &&
		    memcmp(all[i].bytes, wanted->bytes, wanted->size) == 0)
			return i;
	return MAP_ABSENT;
}

/* Three letters, one of them NUL, make many strings that are prefixes of each other. */
TEST(numbers_strings_in_the_order_first_seen)
{
	static struct seen model[STEPS];
	struct interner interner = { 0 };
	struct random random = { 1 };
	uint32_t count = 0;

	for (int step = 0; step < STEPS; step++) {
		struct seen next = { .size = random_below(&random, LONGEST + 1) };

		for (size_t i = 0; i < next.size; i++)
			next.bytes[i] = (uint8_t)random_below(&random, 3);

		uint32_t known = search(model, count, &next);

		assert_int_equal(interner_find(&interner, next.bytes, next.size), known);
		assert_int_equal(intern(&interner, next.bytes, next.size),
				 known == MAP_ABSENT ? count : known);
		if (known == MAP_ABSENT) {
			next.copy = interner.values.items[count].bytes;
			model[count++] = next;
		}
	}
	assert_int_equal(interner.values.count, count);
	for (uint32_t i = 0; i < count; i++) {
		const uint8_t *copy = model[i].copy;

		assert_ptr_equal(interner.values.items[i].bytes, copy);
		assert_int_equal(interner.values.items[i].size, model[i].size);
		assert_memory_equal(copy, model[i].bytes, model[i].size);
		assert_int_equal(copy[model[i].size], 0);
		assert_int_equal((uintptr_t)copy % _Alignof(uint64_t), 0);
	}
	interner_free(&interner);
}

TEST(equal_texts_have_equal_addresses)
{
	struct interner interner = { 0 };
	char text[] = "main";
	const char *first = intern_text(&interner, text);

	text[0] = 'g';
	assert_ptr_not_equal(intern_text(&interner, text), first);
	assert_ptr_equal(intern_text(&interner, "main"), first);
	assert_string_equal(first, "main");
	interner_free(&interner);
}

TEST(keeps_a_value_of_megabytes)
{
	const size_t size = 3000001;
	uint8_t *large = allocate_zeroed(size, 1);
	struct interner interner = { 0 };

	assert_int_equal(intern(&interner, large, size), 0);
	large[size - 1] = 1;
	assert_int_equal(intern(&interner, large, size), 1);
	assert_memory_equal(interner.values.items[1].bytes, large, size);
	interner_free(&interner);
	free(large);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_strings_in_the_order_first_seen),
		cmocka_unit_test(equal_texts_have_equal_addresses),
		cmocka_unit_test(keeps_a_value_of_megabytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
