#include "testing.h"

#include "base/buffer.h"
#include "capture/stack_assembly.h"
#include "capture/stack_piece.h"

enum { PAGE = STACK_PAGE_SIZE, SP = 16 * PAGE, LAST_SLOT = KEPT_PAGES_A_CPU - 1 };

struct outlet {
	struct stack_assembly assembly;
	struct buffer records[4];
	size_t count;
};

/* Every byte of the piece is `fill`. */
static void send(struct outlet *outlet, struct stack_piece_header header, uint8_t fill)
{
	struct buffer *record = &outlet->records[outlet->count++];
	size_t size = sizeof header + header.plain_size + header.changed_count * (size_t)PAGE;

	header.sp = SP;
	buffer_add_u32(record, (uint32_t)size);
	buffer_add(record, &header, sizeof header);
	for (size_t i = sizeof header; i < size; i++)
		array_push(record, fill);
	stack_assembly_add(&outlet->assembly, cursor_over(record->items, record->count, false));
}

static void send_page(struct outlet *outlet, uint32_t number, uint16_t slot, uint8_t fill)
{
	send(outlet,
	     (struct stack_piece_header){ .address = SP + number * PAGE,
					  .number = number,
					  .page_count = 1,
					  .first_slot = slot,
					  .last_page_size = PAGE,
					  .changed_count = 1 },
	     fill);
}

/* The byte in the stack that a sample would be given, or -1. */
static int byte_at(struct outlet *outlet, uint64_t address)
{
	struct sample sample = { 0 };

	stack_assembly_hand_over(&outlet->assembly, &sample, SP);
	for (size_t i = 0; i < sample.separate_copy.count; i++) {
		const struct memory_span *span = &sample.separate_copy.pieces[i];

		if (address - span->start < span->size)
			return span->bytes[address - span->start];
	}
	return -1;
}

static void outlet_free(struct outlet *outlet)
{
	stack_assembly_free(&outlet->assembly);
	for (size_t i = 0; i < outlet->count; i++)
		array_free(&outlet->records[i]);
}

TEST(unchanged_pages_come_from_slots_that_wrap_and_start_as_zeroes)
{
	struct outlet outlet = { 0 };

	send_page(&outlet, 0, LAST_SLOT, 1);
	send_page(&outlet, 1, 0, 2);
	send(&outlet,
	     (struct stack_piece_header){ .address = SP - 8,
					  .plain_size = 8,
					  .page_count = 4,
					  .first_slot = LAST_SLOT,
					  .last_page_size = 128,
					  .changed_count = 1,
					  .changed = { 3 } },
	     3);
	assert_int_equal(byte_at(&outlet, SP - 1), 3);
	assert_int_equal(byte_at(&outlet, SP + PAGE - 1), 1);
	assert_int_equal(byte_at(&outlet, SP + PAGE), 2);
	assert_int_equal(byte_at(&outlet, SP + 2 * PAGE), 0);
	assert_int_equal(byte_at(&outlet, SP + 3 * PAGE + 127), 3);
	assert_int_equal(byte_at(&outlet, SP + 3 * PAGE + 128), -1);
	outlet_free(&outlet);
}

TEST(a_page_of_a_broken_stack_is_kept_for_later_ones)
{
	struct outlet outlet = { 0 };

	send_page(&outlet, 0, 7, 1);
	stack_assembly_drop(&outlet.assembly);
	send_page(&outlet, 1, 8, 2);
	assert_int_equal(byte_at(&outlet, SP + PAGE), -1);
	send(&outlet,
	     (struct stack_piece_header){
		     .address = SP, .page_count = 2, .first_slot = 7, .last_page_size = PAGE },
	     0);
	assert_int_equal(byte_at(&outlet, SP), 1);
	assert_int_equal(byte_at(&outlet, SP + PAGE), 2);
	outlet_free(&outlet);
}

TEST(a_stack_ends_at_a_missing_piece)
{
	struct outlet outlet = { 0 };

	send_page(&outlet, 0, 0, 1);
	send_page(&outlet, 2, 2, 3);
	assert_int_equal(byte_at(&outlet, SP), 1);
	assert_int_equal(byte_at(&outlet, SP + 2 * PAGE), -1);
	outlet_free(&outlet);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unchanged_pages_come_from_slots_that_wrap_and_start_as_zeroes),
		cmocka_unit_test(a_page_of_a_broken_stack_is_kept_for_later_ones),
		cmocka_unit_test(a_stack_ends_at_a_missing_piece),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
