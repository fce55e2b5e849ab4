#include "testing.h"

#include "machine/state/mappings.h"

enum { PAGE = 4096, PAGES = 64 };

struct page {
	struct binary *binary;
	uint64_t to_offset;
};

static struct binary binaries[3];

static void check_pages(const struct mappings *mappings, const struct page *model)
{
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct mapping *found = mappings_find(mappings, page * PAGE);

		assert_ptr_equal(mappings_find(mappings, page * PAGE + PAGE - 1), found);
		assert_int_equal(found != NULL, model[page].binary != NULL);
		if (found) {
			assert_ptr_equal(found->binary, model[page].binary);
			assert_int_equal(found->to_offset, model[page].to_offset);
		}
	}
	assert_null(mappings_find(mappings, PAGES * PAGE));
}

static void map_at_random(struct random *random, struct mappings *mappings, struct page *model)
{
	uint64_t first = random_below(random, PAGES);
	uint64_t longest = random_below(random, 8) ? size_min(4, PAGES - first) : PAGES - first;
	uint64_t end = first + random_below(random, longest + 1);
	uint32_t which = random_below(random, COUNT_OF(binaries) + 1);
	struct page page = { which ? &binaries[which - 1] : NULL, random_u64(random) };
	bool changes = false;

	for (uint64_t i = first; i < end; i++) {
		changes |= page.binary || model[i].binary;
		model[i] = page;
	}
	assert_int_equal(mappings_add(mappings, (struct mapping){ .start = first * PAGE,
								  .end = end * PAGE,
								  .to_offset = page.to_offset,
								  .binary = page.binary }),
			 changes);
}

TEST(agrees_with_a_table_of_pages)
{
	struct random random = { 1 };

	for (int round = 0; round < 50; round++) {
		struct page model[PAGES] = { 0 };
		struct mappings mappings = { 0 };

		for (int step = 0; step < 100; step++) {
			check_pages(&mappings, model);
			map_at_random(&random, &mappings, model);
		}
		mappings_clear(&mappings);
	}
}

TEST(a_copy_replaces_what_was_there_and_then_goes_its_own_way)
{
	struct page parent_model[PAGES] = { 0 }, child_model[PAGES] = { 0 };
	struct mappings parent = { .version = 7 }, child = { 0 };
	struct random random = { 2 };

	for (int step = 0; step < 30; step++) {
		map_at_random(&random, &parent, parent_model);
		map_at_random(&random, &child, child_model);
	}
	mappings_copy(&child, &parent);
	memcpy(child_model, parent_model, sizeof child_model);
	assert_int_equal(child.version, 7);
	for (int step = 0; step < 30; step++) {
		check_pages(&child, child_model);
		map_at_random(&random, &child, child_model);
	}
	check_pages(&parent, parent_model);
	mappings_clear(&parent);
	mappings_clear(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_a_table_of_pages),
		cmocka_unit_test(a_copy_replaces_what_was_there_and_then_goes_its_own_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
