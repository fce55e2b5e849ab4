#include "testing.h"

#include "perfdata/sample.h"
#include "reading.h"
#include "recording_builder.h"

static const struct perf_event_attr plain[] = {
	{ .config = 0, .sample_type = PLAIN_FIELDS, .sample_id_all = 1 },
	{ .config = 1, .sample_type = PLAIN_FIELDS, .sample_id_all = 1 },
};

static void for_each_form(void (*check)(struct form form, enum delivery delivery))
{
	for (unsigned number = 0; number < FORM_COUNT; number++) {
		check(form_numbered(number), AS_FILE);
		check(form_numbered(number), THROUGH_PIPE);
	}
}

static void check_clean_end(struct reading *reading)
{
	struct record record;

	assert_false(reading_next(reading, &record));
	expect(!reading->failed, "%s", reading->error.message);
	assert_int_equal(reading->notice_count, 0);
	reading_close(reading);
}

static struct perf_event_attr random_attr(struct random *random, unsigned number)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER5,
		.disabled = number & 1,
		.exclude_kernel = number >> 1 & 1,
		.freq = number >> 2 & 1,
		.precise_ip = number & 3,
		.sample_id_all = number >> 3 & 1,
		.use_clockid = number % 3 == 0,
	};
	uint8_t *bytes = (uint8_t *)&attr;
	const size_t first = offsetof(struct perf_event_attr, wakeup_events);

	attr.type = (uint32_t)random_u64(random);
	random_fill(random, bytes + offsetof(struct perf_event_attr, config), 4 * sizeof(uint64_t));
	random_fill(random, bytes + first, offsetof(struct perf_event_attr, __reserved_2) - first);
	return attr;
}

static void check_description(struct form form, enum delivery delivery)
{
	struct encoder records = { .big_endian = form.big_endian };
	struct perf_event_attr attrs[16];
	struct random random = { 1 };
	struct reading reading;

	for (unsigned i = 0; i < COUNT_OF(attrs); i++)
		attrs[i] = random_attr(&random, i);
	build_round_end(&records);

	struct built_recording built = build_recording(form, attrs, COUNT_OF(attrs), &records);

	reading_open(&reading, built.stored.bytes, delivery);
	expect(reading.reader, "%s", reading.error.message);

	const struct recording *recording = reader_recording(reading.reader);

	assert_int_equal(reader_layout(reading.reader)->is_pipe, form.pipe);
	assert_string_equal(recording->hostname, BUILT_HOSTNAME);
	assert_int_equal(recording->events.count, COUNT_OF(attrs));
	for (unsigned i = 0; i < COUNT_OF(attrs); i++) {
		const struct event *event = recording->events.items[i];

		assert_memory_equal(&event->attr, &attrs[i], sizeof attrs[i]);
		assert_ptr_equal(recording_find_event(recording, FIRST_EVENT_ID + i), event);
	}
	check_clean_end(&reading);
	built_recording_free(&built);
	array_free(&records.bytes);
}

TEST(gives_each_events_attributes_in_the_hosts_order)
{
	for_each_form(check_description);
}

struct written {
	uint64_t time, number;
};

static int by_time_then_number(const void *first, const void *second)
{
	const struct written *a = first, *b = second;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->number, b->number);
}

/* A record may be as old as the newest of the round before last, and many share a time. */
static void build_rounds(struct encoder *records, struct written *written, size_t count)
{
	uint64_t oldest_allowed = 1, newest_of_last_round = 1, newest = 1;
	struct random random = { 2 };

	for (size_t i = 0; i < count; i++) {
		written[i] = (struct written){ oldest_allowed + random_below(&random, 40), i };
		build_sample(records, i % 2, written[i].time, i);
		if (written[i].time > newest)
			newest = written[i].time;
		while (random_below(&random, 12) == 0) {
			build_round_end(records);
			oldest_allowed = newest_of_last_round;
			newest_of_last_round = newest;
		}
	}
}

static void check_order(struct form form, enum delivery delivery)
{
	struct encoder records = { .big_endian = form.big_endian };
	struct written written[500];
	struct reading reading;

	build_rounds(&records, written, COUNT_OF(written));
	qsort(written, COUNT_OF(written), sizeof *written, by_time_then_number);

	struct built_recording built = build_recording(form, plain, COUNT_OF(plain), &records);

	reading_open(&reading, built.stored.bytes, delivery);
	for (size_t i = 0; i < COUNT_OF(written); i++) {
		struct record record;
		struct sample sample;

		expect(reading_next(&reading, &record), "record %zu is missing", i);
		assert_true(sample_decode(&record, &sample));
		assert_int_equal(record.time, written[i].time);
		assert_int_equal(sample.ip, written[i].number);
		assert_int_equal(record.event->attr.config, written[i].number % 2);
		/* Rounds are there so that a reader need not hold the whole recording. */
		if (i == 0)
			assert_true(
				reader_totals(reading.reader)->records_by_type[PERF_RECORD_SAMPLE] <
				COUNT_OF(written) / 2);
	}
	check_clean_end(&reading);
	built_recording_free(&built);
	array_free(&records.bytes);
}

TEST(sorts_across_rounds_and_keeps_ties_in_stored_order)
{
	for_each_form(check_order);
}

static void check_mixed_records(struct form form, enum delivery delivery)
{
	enum { FUTURE_KERNEL_TYPE = 60, FUTURE_USER_TYPE = 200 };
	struct encoder records = { .big_endian = form.big_endian };
	struct comm_record comm;
	struct reading reading;
	struct record record;

	build_sample(&records, 0, 20, 0x1234);
	build_record_end(&records, build_record_start(&records, FUTURE_KERNEL_TYPE, 0));
	build_record_end(&records, build_record_start(&records, FUTURE_USER_TYPE, 0));
	build_comm(&records, 1, 10, "earlier");

	struct built_recording built = build_recording(form, plain, COUNT_OF(plain), &records);

	reading_open(&reading, built.stored.bytes, delivery);
	expect(reading_next(&reading, &record), "the name is missing");
	assert_int_equal(record.type, PERF_RECORD_COMM);
	assert_int_equal(record.time, 10);
	assert_int_equal(record.event->index, 1);
	assert_true(record_decode_comm(&record, &comm));
	assert_true(comm.pid == BUILT_PID && comm.tid == BUILT_TID && comm.is_exec);
	assert_string_equal(comm.name, "earlier");
	expect(reading_next(&reading, &record), "the sample is missing");
	assert_int_equal(record.type, PERF_RECORD_SAMPLE);
	check_clean_end(&reading);
	built_recording_free(&built);
	array_free(&records.bytes);
}

TEST(sorts_other_records_among_samples_and_skips_unknown_types)
{
	for_each_form(check_mixed_records);
}

TEST(unpacks_a_chunk_of_megabytes)
{
	enum { SAMPLES = 60000 };
	const struct form form = { .packing = RECORD_COMPRESSED, .chunk_size = 1 << 30 };
	struct encoder records = { 0 };
	struct reading reading;
	struct record record;

	for (unsigned i = 0; i < SAMPLES; i++)
		build_sample(&records, 0, i / 1000, 0x1234);

	struct built_recording built = build_recording(form, plain, COUNT_OF(plain), &records);

	reading_open(&reading, built.stored.bytes, AS_FILE);
	for (unsigned i = 0; i < SAMPLES; i++)
		expect(reading_next(&reading, &record) && record.time == i / 1000, "sample %u", i);
	check_clean_end(&reading);
	built_recording_free(&built);
	array_free(&records.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gives_each_events_attributes_in_the_hosts_order),
		cmocka_unit_test(sorts_across_rounds_and_keeps_ties_in_stored_order),
		cmocka_unit_test(sorts_other_records_among_samples_and_skips_unknown_types),
		cmocka_unit_test(unpacks_a_chunk_of_megabytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
