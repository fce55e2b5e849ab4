#include "machine/waits.h"

static struct wait *wait_of(struct waits *waits, int32_t tid)
{
	uint32_t index = map_number(&waits->index_by_tid, (uint32_t)tid, 0, waits->by_thread.count);

	if (index == waits->by_thread.count)
		array_push(&waits->by_thread, (struct wait){ 0 });
	return &waits->by_thread.items[index];
}

struct wait *waits_begin(struct waits *waits, const struct sample *sample)
{
	/* Those are the idle threads, and any outside the recorder's namespace. */
	struct wait *wait = sample->tid > 0 ? wait_of(waits, sample->tid) : NULL;

	if (!wait || wait->thread_has_ended)
		return NULL;
	wait->record.count = 0;
	wait->since = sample->time;
	return wait;
}

bool waits_has_lasted(struct waits *waits, struct wait *wait, uint64_t now)
{
	/* One that was found in /proc may be later than the records that are still to come. */
	if (!wait->record.count || now <= wait->since)
		return false;
	if (!gaps_touch(&waits->gaps, (struct time_span){ wait->since, now }))
		return true;
	waits->unsure++;
	return false;
}

static struct wait *add_switch(struct waits *waits, const struct record *record)
{
	struct record_origin origin;

	if (!record_decode_origin(record, &origin))
		return NULL;

	struct wait *wait = wait_of(waits, origin.tid);

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (waits_has_lasted(waits, wait, origin.time))
			return wait;
		wait->record.count = 0;
	} else if ((record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) &&
		   origin.time >= wait->since) {
		wait->record.count = 0;
	}
	return NULL;
}

static void set_ended(struct waits *waits, int32_t tid, bool has_ended)
{
	struct wait *wait = wait_of(waits, tid);

	array_free(&wait->record);
	wait->thread_has_ended = has_ended;
}

struct wait *waits_add_record(struct waits *waits, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return add_switch(waits, record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT: /* after which the thread gives up its CPU once more */
		if (record_decode_task(record, &task))
			set_ended(waits, task.tid, record->type == PERF_RECORD_EXIT);
		return NULL;
	case PERF_RECORD_COMM: /* a thread that calls exec takes over the leader's id */
		if (record_decode_comm(record, &comm) && comm.is_exec)
			set_ended(waits, comm.tid, false);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		gaps_add_record(&waits->gaps, record);
		return NULL;
	default:
		return NULL;
	}
}

void waits_free(struct waits *waits)
{
	array_for_each (wait, &waits->by_thread)
		array_free(&wait->record);
	array_free(&waits->by_thread);
	map_free(&waits->index_by_tid);
	gaps_free(&waits->gaps);
}
