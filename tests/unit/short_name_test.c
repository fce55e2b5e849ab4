#include "testing.h"

#include "base/map.h"
#include "base/text.h"
#include "views/text/short_name.h"

#include <locale.h>

static const struct {
	const char *name;
	size_t room;
	const char *expected;
} cases[] = {
	{ "std::vector<std::pair<int, long>>::push_back", 44,
	  "std::vector<std::pair<int, long>>::push_back" },
	{ "std::vector<std::pair<int, long>>::push_back", 40,
	  "std::vector<std::pair<…>>::push_back" },
	{ "std::vector<std::pair<int, long>>::push_back", 30, "std::vector<…>::push_back" },
	{ "std::vector<std::pair<int, long>>::push_back", 20, "vector<…>::push_back" },
	{ "<alloc::vec::Vec<T> as core::ops::Drop>::drop", 24, "<Vec<T> as Drop>::drop" },
	{ "ns::Stream<char, Traits>::operator<< (inlined)", 36,
	  "ns::Stream<…>::operator<< (inlined)" },
	{ "a_name_without_any_parts", 10, "a_name_wi…" },
	{ "漢字漢字漢字", 6, "漢字…" },
};

static void names_lose_the_least_first(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct buffer out = { 0 };

		short_name_add(&out, cases[i].name, cases[i].room);
		assert_string_equal(buffer_text(&out), cases[i].expected);
		array_free(&out);
	}
}

static void any_name_fits_and_stays_text(void **state)
{
	static const char *const pieces[] = { "a",  "<", ">",	     "(",  ")",		"::",
					      "->", " ", "operator", "漢", " (inlined)" };

	(void)state;
	for (uint64_t seed = 1; seed < 5000; seed++) {
		struct buffer name = { 0 }, out = { 0 };
		struct arena arena = { 0 };
		size_t room = 1 + seed % 40;

		for (uint64_t i = 0; i < seed % 61; i++)
			buffer_add_text(&name, pieces[hash_mix(seed << 8 | i) % COUNT_OF(pieces)]);
		short_name_add(&out, buffer_text(&name), room);
		assert_in_range(text_width(buffer_text(&out)), 0, room);
		assert_ptr_equal(text_printable(&arena, buffer_text(&out)), out.items);
		array_free(&name);
		array_free(&out);
		arena_free(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(names_lose_the_least_first),
					    cmocka_unit_test(any_name_fits_and_stays_text) };

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
