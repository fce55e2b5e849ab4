#include "perfdata/read/counters.h"

static uint64_t movement(struct counters *counters, uint64_t id, int32_t tid, uint64_t value)
{
	uint32_t index = map_number(&counters->index_by_id, id, (uint32_t)tid,
				    counters->latest_values.count);

	if (index == counters->latest_values.count)
		array_push(&counters->latest_values, 0);

	uint64_t before = counters->latest_values.items[index];

	counters->latest_values.items[index] = value;
	/* It starts again when a thread id is reused. */
	return value < before ? value : value - before;
}

bool counters_next_sample(struct counters *counters, const struct recording *recording,
			  struct sample *carrier, struct sample *sample)
{
	while (carrier->counters.rest.left) {
		struct counter_value counter = counter_values_next(&carrier->counters);
		const struct event *event = recording_find_event(recording, counter.id);
		/* An inherited event counts each thread apart. */
		int32_t tid = carrier->event->attr.inherit ? carrier->tid : 0;
		uint64_t period = event ? movement(counters, counter.id, tid, counter.value) : 0;

		if (period) {
			*sample = *carrier;
			sample->event = event;
			sample->period = period;
			return true;
		}
	}
	return false;
}

void counters_free(struct counters *counters)
{
	array_free(&counters->latest_values);
	map_free(&counters->index_by_id);
}
