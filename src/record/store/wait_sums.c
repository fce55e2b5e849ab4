#include "record/store/wait_sums.h"

struct wait_sum {
	uint64_t period;
	struct sample_ending endings[2];
	enum stop_reason stops[2];
};

void wait_sums_add(struct wait_sums *sums, int32_t pid, const struct wait_samples *samples)
{
	struct wait_sum sum = { 0 };

	sums->key.count = 0;
	for (size_t i = 0; i < samples->count; i++) {
		sum.endings[i] = (struct sample_ending){ samples->endings[i].stored,
							 .details = samples->endings[i].details };
		sum.endings[i].details.is_sum = true;
		sum.stops[i] = samples->held[i]->stop;
		held_sample_complete(&sums->key, samples->held[i], &sum.endings[i]);
	}

	uint32_t index = intern(&sums->records, sums->key.items, sums->key.count);

	if (index == sums->sums.count)
		array_push(&sums->sums, sum);
	sums->sums.items[index].period += samples->endings->period;
	*map_slot(&sums->pids, (uint32_t)pid, 0) = true;
}

void wait_sums_flush(struct wait_sums *sums, struct sample_store *store, uint64_t time)
{
	array_for_each (sum, &sums->sums) {
		const struct interned *records =
			&sums->records.values.items[sum - sums->sums.items];
		uint8_t *bytes = (uint8_t *)records->bytes;

		for (size_t i = 0; i < COUNT_OF(sum->endings) && sum->endings[i].stored; i++) {
			const struct held_sample held = {
				{ bytes, .count = record_stated_size(bytes, false) }, sum->stops[i]
			};

			sum->endings[i].time = time;
			sum->endings[i].period = sum->period;
			sample_store_release(store, &held, &sum->endings[i]);
			bytes += held.record.count;
		}
	}
	wait_sums_free(sums);
}

void wait_sums_free(struct wait_sums *sums)
{
	interner_free(&sums->records);
	array_free(&sums->sums);
	map_free(&sums->pids);
	array_free(&sums->key);
	*sums = (struct wait_sums){ 0 };
}
