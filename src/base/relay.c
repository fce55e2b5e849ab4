#include "base/relay.h"

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0)
		continue;
}

/* An empty batch is the last. */
static void *take_batches(void *argument)
{
	struct relay *relay = argument;

	memory_prepare_thread();
	for (size_t taken = 0;; taken++) {
		wait_for(&relay->full);

		const struct buffer batch = relay->batches[taken % RELAY_BATCHES];

		if (!batch.count)
			return NULL;
		relay->take(relay->context, &batch);
		sem_post(&relay->empty);
	}
}

static void hand_over(struct relay *relay)
{
	struct buffer *place = &relay->batches[relay->passed++ % RELAY_BATCHES];

	wait_for(&relay->empty);

	const struct buffer spent = *place;

	*place = relay->filling;
	relay->filling = spent;
	relay->filling.count = 0;
	sem_post(&relay->full);
}

void relay_pass_batch(struct relay *relay)
{
	if (!relay->has_thread && !relay->is_direct) {
		sem_init(&relay->full, 0, 0);
		sem_init(&relay->empty, 0, RELAY_BATCHES);
		relay->has_thread = pthread_create(&relay->thread, NULL, take_batches, relay) == 0;
		relay->is_direct = !relay->has_thread;
	}
	if (relay->filling.count && relay->has_thread)
		hand_over(relay);
	else if (relay->filling.count)
		relay->take(relay->context, &relay->filling);
	relay->filling.count = 0;
}

void relay_finish(struct relay *relay)
{
	relay->is_direct = true;
	relay_pass_batch(relay);
	if (relay->has_thread) {
		hand_over(relay);
		pthread_join(relay->thread, NULL);
	}
	array_free(&relay->filling);
	for (size_t i = 0; i < RELAY_BATCHES; i++)
		array_free(&relay->batches[i]);
}
