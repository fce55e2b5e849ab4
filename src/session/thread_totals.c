#include "session/thread_totals.h"

static uint64_t key_of(struct counted_thread thread)
{
	return (uint64_t)(uint32_t)thread.pid << 32 | (uint32_t)thread.tid;
}

static void list_thread(struct thread_totals *totals, struct counted_thread thread)
{
	uint32_t *is_listed = map_slot(&totals->is_listed, key_of(thread), 0);

	if (*is_listed == MAP_ABSENT)
		array_push(&totals->threads, thread);
	*is_listed = true;
}

static struct thread_total *cell_of(struct thread_totals *totals, struct counted_thread thread,
				    const struct event *event)
{
	uint32_t index = map_number(&totals->cell_by_thread_and_event, key_of(thread), event->index,
				    totals->cells.count);

	if (index == totals->cells.count) {
		array_push(&totals->cells, (struct thread_total){ .is_estimate = true });
		list_thread(totals, thread);
	}
	return &totals->cells.items[index];
}

static void add_sample(struct thread_totals *totals, const struct sample *sample)
{
	struct thread_total *cell =
		cell_of(totals, (struct counted_thread){ sample->pid, sample->tid }, sample->event);

	if (cell->is_estimate)
		cell->value += sample->period;
}

/* The kernel writes one for each CPU. */
static void add_count(struct thread_totals *totals, struct counted_thread thread,
		      const struct event *event, uint64_t value)
{
	struct thread_total *cell = cell_of(totals, thread, event);

	*cell = (struct thread_total){ .value = value + (cell->is_estimate ? 0 : cell->value) };
	totals->has_records = true;
}

static bool add_counts(struct thread_totals *totals, const struct recording *recording,
		       const struct record *record)
{
	struct cursor body = record->body;
	struct counted_thread thread;

	thread.pid = (int32_t)cursor_u32(&body);
	thread.tid = (int32_t)cursor_u32(&body);

	struct counter_values values =
		counter_values_decode(&body, record->event->attr.read_format);

	for (bool is_first = true; values.rest.left; is_first = false) {
		struct counter_value counter = counter_values_next(&values);
		const struct event *event = recording_find_event(recording, counter.id);

		if (event || is_first)
			add_count(totals, thread, event ? event : record->event, counter.value);
	}
	return !body.overrun;
}

static bool take_record(void *totals, const struct recording *recording,
			const struct record *record)
{
	struct task_record task;

	/* So that a thread whose record the kernel left out is seen to be missing. */
	if (record->type == PERF_RECORD_EXIT && record->event && record->event->attr.inherit_stat &&
	    record_decode_task(record, &task))
		list_thread(totals, (struct counted_thread){ task.pid, task.tid });
	return record->type != PERF_RECORD_READ || !record->event ||
	       add_counts(totals, recording, record);
}

static bool take_sample(void *totals, struct sample *sample)
{
	add_sample(totals, sample);
	return true;
}

struct stage thread_totals_stage(struct thread_totals *totals)
{
	return (struct stage){ totals, take_record, take_sample, NULL };
}

struct thread_total thread_totals_get(const struct thread_totals *totals,
				      struct counted_thread thread, const struct event *event)
{
	uint32_t index = map_get(&totals->cell_by_thread_and_event, key_of(thread), event->index);

	return index == MAP_ABSENT ? (struct thread_total){ .is_estimate = true }
				   : totals->cells.items[index];
}

void thread_totals_free(struct thread_totals *totals)
{
	array_free(&totals->threads);
	array_free(&totals->cells);
	map_free(&totals->is_listed);
	map_free(&totals->cell_by_thread_and_event);
}
