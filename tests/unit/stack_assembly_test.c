#include "testing.h"

#include "base/buffer.h"
#include "capture/bpf/stack_assembly.h"
#include "capture/bpf/stack_copier.h"
#include "capture/bpf/stack_piece.h"

#include <linux/version.h>

enum { PAGE = STACK_PAGE_SIZE, SP = 16 * PAGE, PERIOD = 1000 };

struct output {
	struct stack_assembly assembly;
	struct buffer records[4], spans;
	size_t count;
	struct event event;
	struct sample sample;
};

/* Every byte of it is `fill`. */
static void add_span(struct output *output, struct stack_span_header header, uint8_t fill)
{
	buffer_add(&output->spans, &header, sizeof header);
	buffer_fill(&output->spans, fill,
		    header.kind == SPAN_AS_KEPT ? 0 : (header.size + 7) & ~7U);
}

static void send(struct output *output, struct stack_piece_header header)
{
	struct buffer *record = &output->records[output->count++];

	header.report.sp = SP;
	header.size = (uint32_t)output->spans.count;
	buffer_add_u32(record, (uint32_t)sizeof header + header.size);
	buffer_add(record, &header, sizeof header);
	buffer_add(record, output->spans.items, header.size);
	array_free(&output->spans);
	stack_assembly_add(&output->assembly, cursor_over(record->items, record->count, false));
}

static void send_page(struct output *output, uint16_t number, uint16_t slot, uint8_t fill)
{
	add_span(output,
		 (struct stack_span_header){ SP + (uint64_t)number * PAGE, PAGE, SPAN_TO_KEEP,
					     slot },
		 fill);
	send(output, (struct stack_piece_header){ .number = number });
}

static const struct separate_copy *hand_over(struct output *output, uint64_t sp)
{
	output->sample = (struct sample){ .event = &output->event, .period = PERIOD };
	stack_assembly_hand_over(&output->assembly, &output->sample, sp);
	return &output->sample.separate_copy;
}

/* The byte in the stack that a sample would be given, or -1. */
static int byte_at(struct output *output, uint64_t address)
{
	const struct separate_copy *copy = hand_over(output, SP);
	int byte = -1;

	for (const struct memory_span *span = copy->pieces;
	     copy->count && span < copy->pieces + copy->count; span++) {
		expect(span == copy->pieces || span[-1].start + span[-1].size <= span->start,
		       "order");
		if (address - span->start < span->size)
			byte = span->bytes[address - span->start];
	}
	return byte;
}

static void outlet_free(struct output *output)
{
	stack_assembly_free(&output->assembly);
	for (size_t i = 0; i < output->count; i++)
		array_free(&output->records[i]);
}

TEST(spans_of_several_stacks_are_put_in_order_and_apart)
{
	struct output output = { 0 };

	add_span(&output, (struct stack_span_header){ .address = SP, .size = 12 }, 1);
	add_span(&output, (struct stack_span_header){ .address = PAGE + 8, .size = 64 }, 2);
	add_span(&output, (struct stack_span_header){ .address = PAGE, .size = 16 }, 2);
	add_span(&output, (struct stack_span_header){ .address = PAGE + 16, .size = 8 }, 2);
	send(&output, (struct stack_piece_header){ .is_last = true });
	assert_int_equal(byte_at(&output, SP + 11), 1);
	assert_int_equal(byte_at(&output, SP + 12), -1);
	assert_int_equal(byte_at(&output, PAGE), 2);
	assert_int_equal(byte_at(&output, PAGE + 71), 2);
	assert_false(output.sample.separate_copy.was_lost);
	outlet_free(&output);
}

TEST(a_page_of_a_broken_stack_is_kept_for_later_ones)
{
	struct output output = { 0 };

	send_page(&output, 0, 7, 1);
	stack_assembly_drop(&output.assembly);
	send_page(&output, 1, 8, 2);
	assert_int_equal(byte_at(&output, SP + PAGE), -1);
	add_span(&output, (struct stack_span_header){ SP, PAGE, SPAN_AS_KEPT, 7 }, 0);
	add_span(&output, (struct stack_span_header){ SP + PAGE, 128, SPAN_AS_KEPT, 8 }, 0);
	send(&output, (struct stack_piece_header){ .is_last = true });
	assert_int_equal(byte_at(&output, SP), 1);
	assert_int_equal(byte_at(&output, SP + PAGE + 127), 2);
	assert_int_equal(byte_at(&output, SP + PAGE + 128), -1);
	outlet_free(&output);
}

TEST(a_stack_ends_at_a_missing_piece)
{
	struct output output = { 0 };

	send_page(&output, 0, 0, 1);
	send_page(&output, 2, 2, 3);
	assert_int_equal(byte_at(&output, SP), 1);
	assert_int_equal(byte_at(&output, SP + 2 * PAGE), -1);
	assert_true(output.sample.separate_copy.was_lost);
	outlet_free(&output);
}

TEST(a_sample_that_stands_for_several_ticks_has_their_period)
{
	struct output output = { 0 };

	send(&output, (struct stack_piece_header){ .report.stride_bits = 3, .is_last = true });
	hand_over(&output, SP);
	assert_int_equal(output.sample.period, 8 * PERIOD);
	assert_int_equal(sample_stride(&output.sample), 8);
	outlet_free(&output);
}

TEST(only_a_precise_sample_gets_a_stack_with_another_sp_and_only_once)
{
	struct output output = { 0 };

	send(&output, (struct stack_piece_header){ .is_last = true });
	assert_true(hand_over(&output, SP - 64)->was_lost);
	output.event.attr.precise_ip = 2;
	send(&output, (struct stack_piece_header){ .is_last = true });
	assert_false(hand_over(&output, SP - 64)->was_lost);
	assert_true(hand_over(&output, SP)->was_lost);
	outlet_free(&output);
}

TEST(kernels_that_can_deadlock_are_known)
{
	static const struct {
		uint32_t version;
		bool can;
	} kernels[] = {
		{ KERNEL_VERSION(5, 18, 19), false }, { KERNEL_VERSION(5, 19, 0), true },
		{ KERNEL_VERSION(6, 1, 35), true },   { KERNEL_VERSION(6, 1, 36), false },
		{ KERNEL_VERSION(6, 2, 16), true },   { KERNEL_VERSION(6, 3, 9), true },
		{ KERNEL_VERSION(6, 3, 10), false },  { KERNEL_VERSION(6, 4, 0), false },
	};

	for (size_t i = 0; i < COUNT_OF(kernels); i++)
		expect(stack_copier_can_deadlock(kernels[i].version) == kernels[i].can, "%zu", i);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spans_of_several_stacks_are_put_in_order_and_apart),
		cmocka_unit_test(a_page_of_a_broken_stack_is_kept_for_later_ones),
		cmocka_unit_test(a_stack_ends_at_a_missing_piece),
		cmocka_unit_test(a_sample_that_stands_for_several_ticks_has_their_period),
		cmocka_unit_test(only_a_precise_sample_gets_a_stack_with_another_sp_and_only_once),
		cmocka_unit_test(kernels_that_can_deadlock_are_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
