#include "record/store/waits.h"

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
	wait->is_runnable = wait->is_new = false;
	return wait;
}

static void hand_over(struct waits *waits, const struct wait *wait, uint64_t end)
{
	/* One that was found at the start may be later than the records that are still to come. */
	if (!wait->record.count || end <= wait->since)
		return;
	if (gaps_touch(&waits->gaps, (struct time_span){ wait->since, end }))
		waits->unsure++;
	else
		waits->take(waits->context, wait, end);
}

static void add_switch(struct waits *waits, const struct record *record)
{
	struct record_origin origin;

	if (!record_decode_origin(record, &origin))
		return;

	struct wait *wait = wait_of(waits, origin.tid);

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		hand_over(waits, wait, origin.time);
		wait->record.count = 0;
	} else if ((record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) &&
		   origin.time >= wait->since) {
		wait->is_runnable = true;
	}
}

static void set_ended(struct waits *waits, int32_t tid, bool has_ended)
{
	struct wait *wait = wait_of(waits, tid);

	array_free(&wait->record);
	wait->thread_has_ended = has_ended;
}

void waits_add_record(struct waits *waits, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		add_switch(waits, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT: /* after which the thread gives up its CPU once more */
		if (record_decode_task(record, &task))
			set_ended(waits, task.tid, record->type == PERF_RECORD_EXIT);
		break;
	case PERF_RECORD_COMM: /* a thread that calls exec takes over the leader's id */
		if (record_decode_comm(record, &comm) && comm.is_exec)
			set_ended(waits, comm.tid, false);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		gaps_add_record(&waits->gaps, record);
		break;
	default:
		break;
	}
}

void waits_add_wakeup(struct waits *waits, int32_t tid, uint64_t time)
{
	struct wait *wait = wait_of(waits, tid);

	if (wait->is_runnable)
		return;
	hand_over(waits, wait, time);
	wait->since = time > wait->since ? time : wait->since;
	wait->is_runnable = true;
}

void waits_end_all(struct waits *waits, uint64_t time)
{
	array_for_each (wait, &waits->by_thread) {
		if (!wait->is_new)
			hand_over(waits, wait, time);
		wait->record.count = 0;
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
