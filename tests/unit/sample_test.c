#include "testing.h"

#include "perfdata/sample.h"
#include "reading.h"
#include "recording_builder.h"

#define BRANCH_COUNTERS (UINT64_C(1) << 19)
#define FILLER UINT64_C(0xeeeeeeeeeeeeeeee)

enum { IP = 0x1111, TIME = 0x2222, ADDRESS = 0x3333, CPU = 5, PERIOD = 0x4444, WEIGHT = 0x5555 };
enum { FIXED_PERIOD = 1000, FIRST_ENTRY = 0x6000, FIRST_REGISTER = 0x7000, FIRST_WORD = 0x8000 };
enum { FIRST_VALUE = 0x9000 };

/* Which fields a sample has, and how long those are that vary. */
struct shape {
	struct perf_event_attr attr;
	size_t counters, chain, raw_words, branches, stack_room, stack_filled, aux_words;
	uint64_t abi;
};

static struct shape random_shape(struct random *random)
{
	const uint64_t fields = (PERF_SAMPLE_WEIGHT_STRUCT << 1) - 1;
	struct shape shape = { .attr.sample_period = FIXED_PERIOD };

	shape.attr.sample_type = random_u64(random) & fields;
	shape.attr.read_format = random_below(random, PERF_FORMAT_LOST << 1);
	shape.attr.branch_sample_type =
		random_u64(random) & (PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_COUNTERS);
	shape.attr.sample_regs_user = random_u64(random) & UINT64_C(0x8000000000ff0fff);
	shape.attr.sample_regs_intr = random_below(random, 16);
	shape.aux_words = random_below(random, 4);
	shape.counters = random_below(random, 4);
	shape.chain = random_below(random, 4);
	shape.raw_words = random_below(random, 4);
	shape.branches = random_below(random, 4);
	shape.stack_room = random_below(random, 4);
	shape.stack_filled = random_below(random, shape.stack_room + 1);
	shape.abi = random_below(random, 3);
	return shape;
}

static bool has(const struct shape *shape, uint64_t field)
{
	return shape->attr.sample_type & field;
}

static size_t register_count(const struct shape *shape)
{
	return shape->abi ? (size_t)__builtin_popcountll(shape->attr.sample_regs_user) : 0;
}

static void encode_if(struct encoder *out, bool present, uint64_t value)
{
	if (present)
		encode(out, value, 8);
}

static void encode_run(struct encoder *out, uint64_t first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		encode(out, first + i, 8);
}

static void encode_counters(struct encoder *out, const struct shape *shape)
{
	uint64_t format = shape->attr.read_format;
	bool group = format & PERF_FORMAT_GROUP;

	encode(out, group ? shape->counters : FIRST_VALUE, 8);
	encode_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, FILLER);
	encode_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, FILLER);
	for (size_t i = 0; i < (group ? shape->counters : 1); i++) {
		encode_if(out, group, FIRST_VALUE + i);
		encode_if(out, format & PERF_FORMAT_ID, FIRST_EVENT_ID + i);
		encode_if(out, format & PERF_FORMAT_LOST, FILLER);
	}
}

static void encode_lists(struct encoder *out, const struct shape *shape)
{
	uint64_t branch_type = shape->attr.branch_sample_type;

	if (has(shape, PERF_SAMPLE_CALLCHAIN)) {
		encode(out, shape->chain, 8);
		encode_run(out, FIRST_ENTRY, shape->chain);
	}
	if (has(shape, PERF_SAMPLE_RAW)) {
		encode(out, 4 + 8 * shape->raw_words, 4);
		buffer_fill(&out->bytes, 0xee, 4 + 8 * shape->raw_words);
	}
	if (has(shape, PERF_SAMPLE_BRANCH_STACK)) {
		encode(out, shape->branches, 8);
		encode_if(out, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, FILLER);
		encode_run(out, FILLER, shape->branches * (branch_type & BRANCH_COUNTERS ? 4 : 3));
	}
	if (has(shape, PERF_SAMPLE_REGS_USER)) {
		encode(out, shape->abi, 8);
		encode_run(out, FIRST_REGISTER, register_count(shape));
	}
	if (has(shape, PERF_SAMPLE_STACK_USER)) {
		encode(out, 8 * shape->stack_room, 8);
		encode_run(out, FIRST_WORD, shape->stack_room);
		encode_if(out, shape->stack_room, 8 * shape->stack_filled);
	}
}

static void encode_last_fields(struct encoder *out, const struct shape *shape)
{
	size_t registers = (size_t)__builtin_popcountll(shape->attr.sample_regs_intr);

	encode_if(out, has(shape, PERF_SAMPLE_WEIGHT_TYPE), WEIGHT);
	encode_if(out, has(shape, PERF_SAMPLE_DATA_SRC), FILLER);
	encode_if(out, has(shape, PERF_SAMPLE_TRANSACTION), FILLER);
	if (has(shape, PERF_SAMPLE_REGS_INTR)) {
		encode(out, shape->abi, 8);
		encode_run(out, FILLER, shape->abi ? registers : 0);
	}
	encode_if(out, has(shape, PERF_SAMPLE_PHYS_ADDR), FILLER);
	encode_if(out, has(shape, PERF_SAMPLE_CGROUP), FILLER);
	encode_if(out, has(shape, PERF_SAMPLE_DATA_PAGE_SIZE), FILLER);
	encode_if(out, has(shape, PERF_SAMPLE_CODE_PAGE_SIZE), FILLER);
	if (has(shape, PERF_SAMPLE_AUX)) {
		encode(out, 8 * shape->aux_words, 8);
		encode_run(out, FILLER, shape->aux_words);
	}
}

static struct encoder encode_sample(const struct shape *shape, bool big_endian)
{
	struct encoder out = { .big_endian = big_endian };
	size_t start = build_record_start(&out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	encode_if(&out, has(shape, PERF_SAMPLE_IDENTIFIER), FIRST_EVENT_ID + 1);
	encode_if(&out, has(shape, PERF_SAMPLE_IP), IP);
	if (has(shape, PERF_SAMPLE_TID)) {
		encode(&out, BUILT_PID, 4);
		encode(&out, BUILT_TID, 4);
	}
	encode_if(&out, has(shape, PERF_SAMPLE_TIME), TIME);
	encode_if(&out, has(shape, PERF_SAMPLE_ADDR), ADDRESS);
	encode_if(&out, has(shape, PERF_SAMPLE_ID), FIRST_EVENT_ID + 1);
	encode_if(&out, has(shape, PERF_SAMPLE_STREAM_ID), FILLER);
	if (has(shape, PERF_SAMPLE_CPU)) {
		encode(&out, CPU, 4);
		encode(&out, 0, 4);
	}
	encode_if(&out, has(shape, PERF_SAMPLE_PERIOD), PERIOD);
	if (has(shape, PERF_SAMPLE_READ))
		encode_counters(&out, shape);
	encode_lists(&out, shape);
	encode_last_fields(&out, shape);
	build_record_end(&out, start);
	return out;
}

static void check_run(struct cursor cursor, uint64_t first, size_t count)
{
	assert_int_equal(cursor.left, 8 * count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(cursor_u64(&cursor), first + i);
}

static void check_counters(struct sample *sample, const struct shape *shape)
{
	size_t count = shape->attr.read_format & PERF_FORMAT_GROUP ? shape->counters : 1;

	for (size_t i = 0; has(shape, PERF_SAMPLE_READ) && i < count; i++) {
		struct cursor counter =
			cursor_split(&sample->counters.rest, 1, sample->counters.size);

		check_run(cursor_slice(counter, 0, 8), FIRST_VALUE + i, 1);
		if (shape->attr.read_format & PERF_FORMAT_ID)
			check_run(cursor_slice(counter, sample->counters.id_offset, 8),
				  FIRST_EVENT_ID + i, 1);
	}
	assert_int_equal(sample->counters.rest.left, 0);
}

static void check_sample(const struct record *record, const struct shape *shape)
{
	bool has_registers = has(shape, PERF_SAMPLE_REGS_USER);
	struct sample sample;

	assert_true(sample_decode(record, &sample));
	assert_false(sample_in_kernel(&sample));
	assert_int_equal(sample.ip, has(shape, PERF_SAMPLE_IP) ? IP : 0);
	assert_int_equal(sample.pid, has(shape, PERF_SAMPLE_TID) ? BUILT_PID : -1);
	assert_int_equal(sample.tid, has(shape, PERF_SAMPLE_TID) ? BUILT_TID : -1);
	assert_int_equal(sample.time, has(shape, PERF_SAMPLE_TIME) ? TIME : 0);
	assert_int_equal(sample.address, has(shape, PERF_SAMPLE_ADDR) ? ADDRESS : 0);
	assert_int_equal(sample.cpu, has(shape, PERF_SAMPLE_CPU) ? CPU : -1);
	assert_int_equal(sample.period, has(shape, PERF_SAMPLE_PERIOD) ? PERIOD : FIXED_PERIOD);
	assert_int_equal(sample.user_registers.abi, has_registers ? shape->abi : 0);
	check_run(sample.chain, FIRST_ENTRY, has(shape, PERF_SAMPLE_CALLCHAIN) ? shape->chain : 0);
	check_run(sample.user_registers.values, FIRST_REGISTER,
		  has_registers ? register_count(shape) : 0);
	check_run(sample.user_stack, FIRST_WORD,
		  has(shape, PERF_SAMPLE_STACK_USER) ? shape->stack_filled : 0);
	assert_int_equal(branch_count(sample.branches),
			 has(shape, PERF_SAMPLE_BRANCH_STACK) ? shape->branches : 0);
	check_counters(&sample, shape);
	if (has(shape, PERF_SAMPLE_WEIGHT_TYPE))
		assert_int_equal(cursor_u64(&sample.after_stack), WEIGHT);
}

static struct record view(const struct encoder *encoded, struct event *event)
{
	struct record record = record_view(encoded->bytes.items, encoder_cursor(encoded).swapped);

	record.event = event;
	return record;
}

TEST(reads_any_choice_of_fields_in_both_byte_orders)
{
	struct random random = { 1 };

	for (unsigned round = 0; round < 2000; round++) {
		struct form form = form_numbered(round % 4);
		struct shape shape = random_shape(&random);
		struct perf_event_attr attrs[] = { shape.attr, shape.attr };
		size_t last_event = has(&shape, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID);
		struct encoder encoded = encode_sample(&shape, form.big_endian);
		struct built_recording built =
			build_recording(form, attrs, last_event + 1, &encoded);
		struct reading reading;
		struct record record;

		reading_open(&reading, built.stored.bytes, AS_FILE);
		expect(reading_next(&reading, &record), "round %u: %s", round,
		       reading.error.message);
		assert_int_equal(record.event->index, last_event);
		check_sample(&record, &shape);
		reading_close(&reading);
		built_recording_free(&built);
		array_free(&encoded.bytes);
	}
}

TEST(refuses_a_sample_that_ends_inside_a_field)
{
	struct random random = { 2 };

	for (unsigned round = 0; round < 300; round++) {
		struct shape shape = random_shape(&random);
		struct encoder encoded = encode_sample(&shape, round % 2);
		struct event event = { .attr = shape.attr };
		struct record record = view(&encoded, &event);
		struct sample sample;

		while (record.body.left--)
			assert_false(sample_decode(&record, &sample));
		array_free(&encoded.bytes);
	}
}

TEST(refuses_a_stack_copy_that_claims_more_than_its_room)
{
	struct shape shape = { .attr.sample_type = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT,
			       .stack_room = 2,
			       .stack_filled = 3 };
	struct encoder encoded = encode_sample(&shape, false);
	struct event event = { .attr = shape.attr };
	struct record record = view(&encoded, &event);
	struct sample sample;

	assert_false(sample_decode(&record, &sample));
	array_free(&encoded.bytes);
}

TEST(unwinding_changes_only_the_chain_the_registers_and_the_stack)
{
	static const uint64_t chain[] = { FIRST_ENTRY, FIRST_ENTRY + 1, FIRST_ENTRY + 2,
					  FIRST_ENTRY + 3, FIRST_ENTRY + 4 };
	struct random random = { 3 };

	for (unsigned round = 0; round < 1000; round++) {
		struct shape shape = random_shape(&random);
		struct encoder before = encode_sample(&shape, HOST_IS_BIG_ENDIAN);
		struct encoder after = { .big_endian = HOST_IS_BIG_ENDIAN };
		struct event event = { .attr = shape.attr, .resolved_chains = true };
		struct record record = view(&before, &event);
		enum stop_reason stop = round % STOP_REASON_COUNT;
		struct sample sample;

		assert_true(sample_decode(&record, &sample));
		sample_encode_unwound(&after.bytes, &sample, chain, COUNT_OF(chain), stop);
		sample_attr_after_unwinding(&event.attr, false);
		shape.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		shape.attr.sample_type &=
			~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		shape.chain = COUNT_OF(chain);
		record = view(&after, &event);
		check_sample(&record, &shape);
		assert_true(sample_decode(&record, &sample));
		assert_int_equal(sample_stop_reason(&sample), stop);
		array_free(&before.bytes);
		array_free(&after.bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_any_choice_of_fields_in_both_byte_orders),
		cmocka_unit_test(refuses_a_sample_that_ends_inside_a_field),
		cmocka_unit_test(refuses_a_stack_copy_that_claims_more_than_its_room),
		cmocka_unit_test(unwinding_changes_only_the_chain_the_registers_and_the_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
