#include "testing.h"

#include "base/cursor.h"

static const uint8_t counting[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

static struct cursor over_literal(struct literal literal)
{
	return cursor_over(literal.bytes, literal.size, false);
}

TEST(reads_little_endian_numbers_at_odd_addresses)
{
	struct cursor cursor = cursor_over(counting, sizeof counting, HOST_IS_BIG_ENDIAN);

	assert_int_equal(cursor_u8(&cursor), 0x01);
	assert_int_equal(cursor_u16(&cursor), 0x0302);
	assert_int_equal(cursor_word(&cursor, 4), 0x07060504);
	assert_int_equal(cursor_word(&cursor, 8), 0x0f0e0d0c0b0a0908);
	assert_false(cursor.left || cursor.overrun);
}

TEST(reads_big_endian_numbers_through_a_slice)
{
	struct cursor whole = cursor_over(counting, sizeof counting, !HOST_IS_BIG_ENDIAN);
	struct cursor cursor = cursor_slice(whole, 1, 14);

	assert_int_equal(cursor_u16(&cursor), 0x0203);
	assert_int_equal(cursor_u32(&cursor), 0x04050607);
	assert_int_equal(cursor_u64(&cursor), 0x08090a0b0c0d0e0f);
	assert_false(cursor.left || cursor.overrun);
}

TEST(after_an_overrun_everything_reads_as_zero)
{
	struct cursor cursor = cursor_over(counting, 7, false);

	assert_int_equal(cursor_u64(&cursor), 0);
	assert_true(cursor.overrun);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_string_equal(cursor_string(&cursor), "");
	assert_true(cursor.overrun);
}

TEST(sizes_that_wrap_around_are_overruns)
{
	const struct cursor whole = cursor_over(counting, sizeof counting, false);
	struct cursor cursor = whole;

	assert_true(cursor_split(&cursor, (UINT64_C(1) << 61) + 1, 8).overrun);
	assert_true(cursor.overrun);
	assert_true(cursor_slice(whole, UINT64_MAX, 2).overrun);
	assert_true(cursor_slice(whole, 2, UINT64_MAX).overrun);
	assert_true(cursor_slice(whole, sizeof counting, 1).overrun);
	assert_false(cursor_slice(whole, sizeof counting, 0).overrun);
}

TEST(text_needs_its_nul)
{
	struct cursor cursor = over_literal((struct literal)LITERAL("one\0\0two"));

	assert_string_equal(cursor_string(&cursor), "one");
	assert_string_equal(cursor_string(&cursor), "");
	assert_false(cursor.overrun);
	assert_string_equal(cursor_string(&cursor), "");
	assert_true(cursor.overrun);
}

TEST(reads_known_leb128_numbers)
{
	static const struct {
		struct literal stored;
		uint64_t as_unsigned;
		int64_t as_signed;
	} cases[] = {
		{ LITERAL("\x3f"), 63, 63 },
		{ LITERAL("\x40"), 64, -64 },
		{ LITERAL("\xff\x00"), 127, 127 },
		{ LITERAL("\x80\x7f"), 16256, -128 },
		{ LITERAL("\x82\x80\x80\x00"), 2, 2 },
		{ LITERAL("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), UINT64_MAX, -1 },
		{ LITERAL("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f"), UINT64_C(1) << 63,
		  INT64_MIN },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct cursor first = over_literal(cases[i].stored), second = first;

		assert_int_equal(cursor_uleb(&first), cases[i].as_unsigned);
		assert_int_equal(cursor_sleb(&second), cases[i].as_signed);
		assert_false(first.left || first.overrun || second.left || second.overrun);
	}
}

static size_t encode_sleb(uint8_t *out, int64_t value)
{
	size_t size = 0;

	for (; value < -64 || value > 63; value >>= 7)
		out[size++] = (uint8_t)(value | 0x80);
	out[size] = value & 0x7f;
	return size + 1;
}

TEST(reads_leb128_of_every_length_and_refuses_it_cut_short)
{
	struct random random = { 1 };

	for (unsigned i = 0; i < 6400; i++) {
		int64_t value = (int64_t)random_u64(&random) >> i % 64;
		uint8_t bytes[10];
		size_t size = encode_sleb(bytes, value);
		struct cursor whole = cursor_over(bytes, size, false);
		struct cursor cut = cursor_over(bytes, size - 1, false);

		assert_int_equal(cursor_sleb(&whole), value);
		assert_false(whole.left || whole.overrun);
		cursor_sleb(&cut);
		assert_true(cut.overrun);
	}
}

TEST(refuses_leb128_of_more_than_ten_bytes)
{
	struct cursor cursor = over_literal(
		(struct literal)LITERAL("\x81\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00"));

	assert_int_equal(cursor_uleb(&cursor), 0);
	assert_true(cursor.overrun);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_little_endian_numbers_at_odd_addresses),
		cmocka_unit_test(reads_big_endian_numbers_through_a_slice),
		cmocka_unit_test(after_an_overrun_everything_reads_as_zero),
		cmocka_unit_test(sizes_that_wrap_around_are_overruns),
		cmocka_unit_test(text_needs_its_nul),
		cmocka_unit_test(reads_known_leb128_numbers),
		cmocka_unit_test(reads_leb128_of_every_length_and_refuses_it_cut_short),
		cmocka_unit_test(refuses_leb128_of_more_than_ten_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
