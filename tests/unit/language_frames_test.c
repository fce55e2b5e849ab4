#include "testing.h"

#include "machine/walker/language_walk.h"
#include "runtime/common/characters.h"
#include "runtime/python/python_lines.h"
#include "runtime/v8/v8_positions.h"

enum { PLACES = 1000 };

static void decode(const struct buffer *stored, struct hosted_frames *frames)
{
	struct recording recording = { .places.count = PLACES };
	const struct event event = { .resolved_chains = true };
	const struct sample sample = { &event,
				       .after_stack =
					       record_view(stored->items, stored->swapped).body };

	hosted_frames_decode(&recording, &sample, frames);
}

TEST(frames_come_back_as_they_were_stored_in_either_byte_order)
{
	struct random random = { 1 };
	struct hosted_frames frames = { 0 }, decoded = { 0 };

	for (int round = 0; round < 500; round++) {
		struct buffer stored = { .swapped = round % 2 };
		size_t start = record_begin(&stored, PERF_RECORD_SAMPLE, 0), host = 0;

		frames.count = 0;
		for (size_t count = 1 + random_below(&random, 20); count--;)
			hosted_frames_add(&frames,
					  host += random_below(&random, round % 3 ? 3 : 700),
					  1 + random_below(&random, PLACES));
		hosted_frames_encode(&stored, start, frames.items, frames.count);
		decode(&stored, &decoded);
		assert_int_equal(decoded.count, frames.count);
		assert_memory_equal(decoded.items, frames.items,
				    frames.count * sizeof *frames.items);
		assert_true(stored.count - RECORD_HEADER_SIZE <=
			    hosted_frames_room(frames.count, host + 1) * sizeof(uint64_t));
		array_free(&stored);
	}
	array_free(&frames);
	array_free(&decoded);
}

TEST(a_place_that_the_recording_lacks_is_a_cut)
{
	struct buffer stored = { 0 };
	struct hosted_frames decoded = { 0 };

	hosted_frames_encode(&stored, record_begin(&stored, PERF_RECORD_SAMPLE, 0),
			     &(struct hosted_frame){ 2, PLACES + 1 }, 1);
	decode(&stored, &decoded);
	assert_true(decoded.count == 1 && decoded.items[0].place == PLACE_CUT);
	array_free(&stored);
	array_free(&decoded);
}

TEST(after_a_skid_each_frame_stays_with_its_host)
{
	const struct chain joined = { (uint64_t[]){ 1, 7, 8 }, 3, STOP_ROOT };
	const struct chain later = { (uint64_t[]){ 2, 3, 7, 8 }, 4, STOP_ROOT };
	struct hosted_frames frames = { 0 }, of_later = { 0 };

	hosted_frames_add(&frames, 0, 10);
	hosted_frames_add(&frames, 1, 11);
	hosted_frames_add(&of_later, 0, 20);
	hosted_frames_add(&of_later, 3, 23);
	language_walk_reconcile(&joined, &frames, &later, &of_later);
	assert_int_equal(frames.count, 2);
	assert_memory_equal(frames.items, ((struct hosted_frame[]){ { 0, 10 }, { 2, 23 } }),
			    2 * sizeof *frames.items);
	array_free(&frames);
	array_free(&of_later);
}

TEST(characters_become_utf8)
{
	struct buffer text = { 0 };

	characters_add(&text, "\xf6", 1, 1);
	characters_add(&text, (uint16_t[]){ 0x6d4b, 0xd840, 0xdc00, 0 }, 4, 2);
	characters_add(&text, (uint32_t[]){ 0x20000, 0x110000 }, 2, 4);
	assert_string_equal(buffer_text(&text), "ö测𠀀\xef\xbf\xbd𠀀\xef\xbf\xbd");
	array_free(&text);
}

TEST(random_tables_give_offsets_within_their_code)
{
	struct random random = { 2 };
	struct v8_bytecode_sizes sizes = { .row_size = 200 };
	uint8_t bytes[64];

	for (int round = 0; round < 20000; round++) {
		struct cursor table =
			cursor_over(bytes, random_below(&random, sizeof bytes), false);
		int64_t offset = random_below(&random, 300);

		random_fill(&random, bytes, sizeof bytes);
		random_fill(&random, sizes.rows, sizeof sizes.rows);
		assert_true(python_line_of(9 + (unsigned)round % 3, table, 1 << 20, -1) == 1 << 20);
		python_line_of(9 + (unsigned)round % 3, table, 1, offset);
		assert_true(v8_position_at(table, offset).offset >= -1);
		assert_true(v8_baseline_bytecode_at(table, table, &sizes, (uint64_t)offset) <
			    (int64_t)table.left);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_come_back_as_they_were_stored_in_either_byte_order),
		cmocka_unit_test(a_place_that_the_recording_lacks_is_a_cut),
		cmocka_unit_test(after_a_skid_each_frame_stays_with_its_host),
		cmocka_unit_test(characters_become_utf8),
		cmocka_unit_test(random_tables_give_offsets_within_their_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
