#include "testing.h"

#include "base/text.h"
#include "perfdata/sample.h"
#include "reading.h"
#include "recording_builder.h"

enum { RECORDS = 6 };

struct original {
	struct form form;
	struct built_recording built;
	size_t record_ends[RECORDS];
};

static struct original build_original(unsigned form_number)
{
	static const struct perf_event_attr attrs[] = {
		{ .sample_type = PLAIN_FIELDS, .sample_id_all = 1 },
		{ .sample_type = PLAIN_FIELDS, .sample_id_all = 1 },
	};
	struct original original = { .form = form_numbered(form_number) };
	struct encoder records = { .big_endian = original.form.big_endian };

	for (unsigned i = 0; i < RECORDS; i++) {
		if (i % 3)
			build_sample(&records, i % 2, i + 1, 0x1000);
		else
			build_comm(&records, i % 2, i + 1, "name");
		original.record_ends[i] = records.bytes.count;
	}
	original.built = build_recording(original.form, attrs, COUNT_OF(attrs), &records);
	array_free(&records.bytes);
	return original;
}

static void check_error_is_clear(const struct reading *reading)
{
	static const char start[] = "cannot read " READING_NAME ": ";
	const char *message = reading->error.message;

	expect(text_starts_with(message, start) && strlen(message) > strlen(start), "\"%s\"",
	       message);
}

struct expectation {
	bool fails;
	size_t records, notices;
};

static struct expectation after_cut(const struct original *original, size_t size)
{
	const struct boundary *last = NULL;
	struct expectation expected = { 0 };

	array_for_each (boundary, &original->built.boundaries)
		if (boundary->offset <= size)
			last = boundary;
	if (!last)
		return (struct expectation){ .fails = true };

	size_t whole = 0;

	while (expected.records < RECORDS &&
	       original->record_ends[expected.records] <= last->records_before)
		whole = original->record_ends[expected.records++];
	/* A pipe does not state its length, so one that is cut between records looks whole. */
	expected.notices =
		!original->form.pipe || last->offset != size || last->records_before != whole;
	return expected;
}

static void check_cut(const struct original *original, size_t size, enum delivery delivery)
{
	struct expectation expected = after_cut(original, size);
	struct buffer bytes = { original->built.stored.bytes.items, size, size, false };
	struct reading reading;
	struct record record;
	size_t count = 0;

	reading_open(&reading, bytes, delivery);
	while (reading_next(&reading, &record))
		assert_int_equal(record.time, ++count);
	expect(reading.failed == expected.fails && count == expected.records &&
		       reading.notice_count == expected.notices,
	       "cut at %zu: %zu records for %zu, %zu notices for %zu, error \"%s\"", size, count,
	       expected.records, reading.notice_count, expected.notices, reading.error.message);
	if (reading.failed)
		check_error_is_clear(&reading);
	reading_close(&reading);
}

TEST(every_cut_gives_the_whole_records_and_one_notice_or_else_an_error)
{
	for (unsigned form = 0; form < FORM_COUNT; form++) {
		struct original original = build_original(form);
		bool streamed =
			original.form.pipe && original.form.big_endian && !original.form.packing;
		/* Compression changes nothing before the records. */
		size_t first =
			original.form.packing ? original.built.boundaries.items[0].offset : 0;

		for (size_t size = first; size < original.built.stored.bytes.count; size++)
			check_cut(&original, size, streamed ? THROUGH_PIPE : AS_FILE);
		built_recording_free(&original.built);
	}
}

/* The values are those that make sizes and offsets wrap around. */
static void corrupt(struct random *random, struct buffer bytes)
{
	static const uint8_t values[] = { 0x00, 0x01, 0x7f, 0x80, 0xff };
	size_t at = random_below(random, bytes.count);
	size_t size = size_min((size_t)1 << random_below(random, 4), bytes.count - at);

	if (random_below(random, 2))
		memset(bytes.items + at, values[random_below(random, COUNT_OF(values))], size);
	else
		random_fill(random, bytes.items + at, size);
}

static void check_views_stay_inside(const struct record *record)
{
	const uint8_t *end = record->body.at + record->body.left;
	struct comm_record comm;
	struct sample sample;

	if (record->type == PERF_RECORD_SAMPLE && sample_decode(record, &sample))
		assert_ptr_equal(sample.after_stack.at + sample.after_stack.left, end);
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm))
		assert_true((const uint8_t *)comm.name + strlen(comm.name) < end);
}

/* Returns whether it was refused. */
static bool read_corrupted(struct random *random, const struct buffer *sound)
{
	struct buffer bytes = { 0 };
	struct reading reading;
	struct record record;

	buffer_add(&bytes, sound->items, sound->count);
	for (uint32_t left = 1 + random_below(random, 3); left; left--)
		corrupt(random, bytes);
	reading_open(&reading, bytes, random_below(random, 8) ? AS_FILE : THROUGH_PIPE);
	while (reading_next(&reading, &record))
		check_views_stay_inside(&record);
	assert_true(reading.notice_count <= 1);
	if (reading.failed)
		check_error_is_clear(&reading);
	reading_close(&reading);
	array_free(&bytes);
	return reading.failed;
}

TEST(corruption_is_survived_or_refused_clearly)
{
	enum { ROUNDS = 120 };
	struct random random = { 1 };

	for (unsigned form = 0; form < FORM_COUNT; form++) {
		struct original original = build_original(form);
		size_t refused = 0;

		for (int round = 0; round < ROUNDS; round++)
			refused += read_corrupted(&random, &original.built.stored.bytes);
		assert_in_range(refused, 1, ROUNDS - 1);
		built_recording_free(&original.built);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cut_gives_the_whole_records_and_one_notice_or_else_an_error),
		cmocka_unit_test(corruption_is_survived_or_refused_clearly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
