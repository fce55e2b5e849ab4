#include "testing.h"

#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static void check_shown_as(const char *text, const char *expected)
{
	struct arena arena = { 0 };
	const char *shown = text_printable(&arena, text);

	assert_string_equal(shown, expected);
	assert_int_equal(shown == text, text_equals(text, expected));
	arena_free(&arena);
}

TEST(escapes_the_same_in_any_locale)
{
	assert_non_null(setlocale(LC_CTYPE, "C"));
	check_shown_as("", "");
	check_shown_as("std::map<int, T>::~map", "std::map<int, T>::~map");
	check_shown_as("\x1b[2J\ttab\n\x7f", "\\x1b[2J\\x09tab\\x0a\\x7f");
	check_shown_as("caf\xc3\xa9", "caf\xc3\xa9");
}

TEST(keeps_only_whole_printable_characters_in_utf8)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip();
	check_shown_as("caf\xc3\xa9 \xe6\x97\xa5", "caf\xc3\xa9 \xe6\x97\xa5");
	check_shown_as("\xc3\xa9\r\xc3\xa9", "\xc3\xa9\\x0d\xc3\xa9");
	check_shown_as("cut \xe6\x97", "cut \\xe6\\x97");
	check_shown_as("\xc2\x9b", "\\xc2\\x9b"); /* the one-character form of ESC [ */
	check_shown_as("\xc0\x9b", "\\xc0\\x9b"); /* an overlong ESC */
}

static void unescape(char *out, const char *shown)
{
	for (; *shown; shown += *shown == '\\' ? 4 : 1) {
		if (*shown == '\\')
			*out++ = (char)strtoul((char[]){ shown[2], shown[3], '\0' }, NULL, 16);
		else
			*out++ = *shown;
	}
	*out = '\0';
}

TEST(any_bytes_become_printable_and_lose_nothing)
{
	struct random random = { 1 };
	struct arena arena = { 0 };

	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip();
	for (int round = 0; round < 5000; round++) {
		char text[24] = { 0 }, restored[sizeof text];

		random_fill(&random, (uint8_t *)text, sizeof text - 1);
		text[strcspn(text, "\\")] = '\0';

		const char *shown = text_printable(&arena, text);

		for (const char *at = shown; *at; at++)
			assert_true((uint8_t)*at >= ' ' && *at != '\x7f');
		assert_int_not_equal(mbstowcs(NULL, shown, 0), (size_t)-1);
		unescape(restored, shown);
		assert_string_equal(restored, text);
	}
	arena_free(&arena);
}

TEST(writes_numbers_as_printf_does)
{
	struct random random = { 1 };
	struct buffer own = { 0 }, printed = { 0 };

	for (int i = 0; i < 2000; i++) {
		uint64_t value = i ? random_u64(&random) >> i % 64 : UINT64_MAX;

		buffer_add_decimal(&own, value, (size_t)i % 23);
		buffer_add_hex(&own, value);
		buffer_format(&printed, "%*" PRIu64 "%" PRIx64, i % 23, value, value);
	}
	/* Many of these are on a half, or next to one. */
	for (int i = 0; i < 40000; i++) {
		const double odd[] = { -0.0, -1.5, 1e30, NAN, INFINITY };
		double percent = i < (int)COUNT_OF(odd) ? odd[i] : i / (i % 2 ? 200.0 : 317.0);

		buffer_add_percent(&own, percent, (size_t)i % 11 + 1);
		buffer_format(&printed, "%*.2f%%", i % 11, percent);
	}
	assert_int_equal(own.count, printed.count);
	assert_memory_equal(own.items, printed.items, own.count);
	array_free(&own);
	array_free(&printed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escapes_the_same_in_any_locale),
		cmocka_unit_test(writes_numbers_as_printf_does),
		cmocka_unit_test(keeps_only_whole_printable_characters_in_utf8),
		cmocka_unit_test(any_bytes_become_printable_and_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
