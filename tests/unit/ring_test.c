#include "testing.h"

#include "capture/sampling/ring.h"

enum { RING_SIZE = 4096, RECORD_SIZE = 64, ROOM = RING_SIZE / RECORD_SIZE };

/* Stands in for the kernel. */
struct producer {
	struct perf_event_mmap_page control;
	uint8_t data[RING_SIZE];
};

static struct ring ring_of(struct producer *producer)
{
	return (struct ring){ .control = &producer->control,
			      .data = producer->data,
			      .size = RING_SIZE };
}

static void produce(struct producer *producer, size_t count)
{
	const struct perf_event_header header = { .size = RECORD_SIZE };

	for (; count; count--, producer->control.data_head += RECORD_SIZE)
		memcpy(producer->data + producer->control.data_head % RING_SIZE, &header,
		       sizeof header);
}

static void consume(struct ring *ring)
{
	for (; ring_peek(ring); ring_release(ring))
		ring_pop(ring);
}

TEST(a_ring_that_is_kept_up_with_is_never_half_full)
{
	struct producer producer = { 0 };
	struct ring ring = ring_of(&producer);

	for (int turn = 0; turn < 20; turn++) {
		produce(&producer, ROOM / 4);
		ring_refresh(&ring);
		consume(&ring);
	}
	assert_int_equal(producer.control.data_tail, 5 * RING_SIZE);
	assert_true(ring.fullest < ring.size / 2);
}

TEST(a_ring_that_fills_while_it_is_being_read_is_noticed)
{
	struct producer producer = { 0 };
	struct ring ring = ring_of(&producer);

	produce(&producer, ROOM / 4);
	ring_refresh(&ring);
	produce(&producer, ROOM / 4);
	assert_true(ring.fullest < ring.size / 2);
	consume(&ring);
	assert_true(ring.fullest >= ring.size / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ring_that_is_kept_up_with_is_never_half_full),
		cmocka_unit_test(a_ring_that_fills_while_it_is_being_read_is_noticed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
