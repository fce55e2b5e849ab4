#include "record/store/waits.h"

#include "base/clock.h"
#include "capture/host/host.h"

#define SUM_INTERVAL_NS NS_PER_SECOND

struct wait {
	struct held_sample sample; /* empty unless the thread waits */
	int32_t pid;
	uint64_t since;
	struct wait_details details;
	struct held_sample waker;
	/* What a look at the thread has found. It holds if the wait has outlasted the look. */
	struct held_sample seen;
	uint64_t seen_until;
	bool is_runnable;
	bool is_new; /* it has never run, and may not be among the recorded threads */
	bool thread_has_ended;
};

static struct wait *wait_of(struct waits *waits, int32_t tid)
{
	uint32_t index = map_number(&waits->index_by_tid, (uint32_t)tid, 0, waits->by_thread.count);

	array_grow_zeroed(&waits->by_thread, index + (size_t)1);
	return &waits->by_thread.items[index];
}

static void forget_waker(struct wait *wait)
{
	wait->details = (struct wait_details){ 0 };
	wait->waker.record.count = 0;
}

/* Returns the wait, whose sample the caller fills in, or NULL if that thread has none. What wakes
 * a thread may have started to before it was off its CPU, so a waker stays. */
static struct wait *begin(struct waits *waits, int32_t pid, int32_t tid, uint64_t time)
{
	/* Those are the idle threads, and any outside the recorder's namespace. */
	struct wait *wait = tid > 0 ? wait_of(waits, tid) : NULL;

	if (!wait || wait->thread_has_ended)
		return NULL;
	wait->pid = pid;
	wait->since = time;
	wait->seen.record.count = 0;
	wait->is_runnable = wait->is_new = false;
	return wait;
}

static bool can_make_samples(const struct waits *waits)
{
	return waits->has_started && waits->off_cpu->resolved_chains;
}

static struct wait *begin_made(struct waits *waits, struct made_sample made)
{
	struct wait *wait = can_make_samples(waits)
				    ? begin(waits, made.thread->pid, made.thread->tid, made.time)
				    : NULL;

	made.opened = waits->opened;
	if (wait)
		sample_store_make(waits->samples, &wait->sample, &made);
	return wait;
}

/* Each sample has the time of the wait's end, so that records stay in time order. */
static struct wait_samples samples_of(const struct waits *waits, const struct wait *wait,
				      int32_t tid, uint64_t end)
{
	bool was_seen = wait->seen.record.count && end > wait->seen_until;
	struct sample_ending ending = { .time = end, .period = end - wait->since };
	struct wait_samples samples = { .count = 0 };

	if (!wait->is_runnable && wait->waker.record.count) {
		ending.stored = waits->waker;
		ending.details = wait->details;
		ending.details.other_tid = tid;
		samples.held[0] = &wait->waker;
		samples.endings[samples.count++] = ending;
	}
	ending.stored = wait->is_runnable ? waits->run_queue : waits->off_cpu;
	ending.details = wait->is_runnable ? (struct wait_details){ 0 } : wait->details;
	ending.details.is_unfinished = !waits->has_started;
	if (wait->seen.record.count && !was_seen)
		ending.details.cause = CAUSE_UNKNOWN;
	samples.held[samples.count] = was_seen ? &wait->seen : &wait->sample;
	samples.endings[samples.count++] = ending;
	return samples;
}

static void hand_over(struct waits *waits, const struct wait *wait, int32_t tid, uint64_t end)
{
	/* One that was found at the start may be later than the records that are still to come. */
	if (!wait->sample.record.count || end <= wait->since)
		return;
	if (gaps_touch(&waits->gaps, (struct time_span){ wait->since, end })) {
		waits->unsure++;
		return;
	}

	const struct wait_samples samples = samples_of(waits, wait, tid, end);

	sample_store_note_time(waits->samples, wait->since);
	if (end - wait->since < waits->shortest_kept) {
		sample_store_note_time(waits->samples, end);
		wait_sums_add(&waits->sums, wait->pid, &samples);
		return;
	}
	for (size_t i = 0; i < samples.count; i++)
		sample_store_release(waits->samples, samples.held[i], &samples.endings[i]);
}

void waits_start(struct waits *waits, uint64_t time, bool takes_new_threads)
{
	waits->has_started = true;
	waits->takes_new_threads = takes_new_threads;
	waits->started_at = waits->summed_at = time;
	waits->clock_offset = host_clock_offset(CLOCK_MONOTONIC);
}

void waits_stop(struct waits *waits, uint64_t time)
{
	waits->has_started = false;
	array_for_each (wait, &waits->by_thread) {
		wait->waker.record.count = 0;
		if (!wait->is_new)
			hand_over(waits, wait, 0, time);
		wait->sample.record.count = 0;
	}
	wait_sums_flush(&waits->sums, waits->samples, time);
}

void waits_split(struct waits *waits, uint64_t time)
{
	bool has_started = waits->has_started;

	waits->has_started = false;
	array_for_each (wait, &waits->by_thread) {
		if (wait->is_new || wait->waker.record.count || wait->since >= time)
			continue;
		hand_over(waits, wait, 0, time);
		wait->since = time;
	}
	wait_sums_flush(&waits->sums, waits->samples, time);
	waits->has_started = has_started;
}

/* If it has run since it was looked at, the record of that is older than `time`, and ends this. */
void waits_add_thread(struct waits *waits, const struct waiting_thread *thread, uint64_t time)
{
	struct wait *wait =
		begin_made(waits, (struct made_sample){ .time = time, .thread = thread });

	if (!wait)
		return;
	wait->is_runnable = thread->is_runnable;
	wait->details.cause = thread->cause;
}

void waits_add_sample(struct waits *waits, const struct sample *sample, const struct record *record)
{
	struct wait *wait = begin(waits, sample->pid, sample->tid, sample->time);

	if (wait)
		sample_store_hold(waits->samples, &wait->sample, sample, record);
	else
		runtime_context_take_notes(&waits->samples->sideband->languages->context,
					   sample->separate_copy.lasting_notes);
}

static void add_switch(struct waits *waits, uint16_t misc, const struct record_origin *origin)
{
	bool is_preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	const struct waiting_thread thread = { .pid = origin->pid, .tid = origin->tid };

	if ((misc & PERF_RECORD_MISC_SWITCH_OUT) && waits_need_looking_at(waits) &&
	    begin_made(waits, (struct made_sample){ .time = origin->time,
						    .cpu = (int)origin->cpu,
						    .thread = &thread,
						    .stop = STOP_WAIT_UNSEEN }) &&
	    !is_preempted)
		array_push(&waits->unseen, origin->tid);

	struct wait *wait = wait_of(waits, origin->tid);

	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		hand_over(waits, wait, origin->tid, origin->time);
		wait->sample.record.count = 0;
		forget_waker(wait);
	} else if (is_preempted && origin->time >= wait->since) {
		wait->is_runnable = true;
	}
}

static void free_samples(struct wait *wait)
{
	array_free(&wait->sample.record);
	array_free(&wait->waker.record);
	array_free(&wait->seen.record);
}

static void set_ended(struct waits *waits, int32_t tid, bool has_ended)
{
	struct wait *wait = wait_of(waits, tid);

	free_samples(wait);
	*wait = (struct wait){ .thread_has_ended = has_ended };
}

void waits_add_record(struct waits *waits, const struct record *record,
		      const struct record_origin *origin)
{
	struct task_record task;
	struct comm_record comm;

	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		add_switch(waits, record->misc, origin);
		return;
	}
	/* The record may change what their addresses mean. */
	if (wait_sums_are_about(&waits->sums, origin->pid))
		wait_sums_flush(&waits->sums, waits->samples, origin->time);
	/* After its exit, a thread gives up its CPU once more. */
	if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
	    record_decode_task(record, &task))
		set_ended(waits, task.tid, record->type == PERF_RECORD_EXIT);
	/* A thread that calls exec takes over the leader's id. */
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm) && comm.is_exec)
		set_ended(waits, comm.tid, false);
	if (record->type == PERF_RECORD_LOST_SAMPLES)
		gaps_add_record(&waits->gaps, record);
}

void waits_add_fork(struct waits *waits, const struct record *fork)
{
	struct task_record task;

	if (!waits->takes_new_threads || fork->time < waits->started_at ||
	    !record_decode_task(fork, &task))
		return;

	const struct waiting_thread thread = { .pid = task.pid, .tid = task.tid };
	struct wait *wait =
		begin_made(waits, (struct made_sample){ .time = fork->time, .thread = &thread });

	if (wait)
		wait->is_runnable = wait->is_new = true;
}

/* No record has told of a thread that is not recorded. */
static void name_outsider(struct waits *waits, const struct waking *waking)
{
	struct sideband *sideband = waits->samples->sideband;
	const struct waiting_thread *thread = &waking->thread;

	if (thread->tid && !machine_thread(sideband->machine, thread->pid, thread->tid)->is_named)
		sideband_add_name(sideband, thread->pid, thread->tid, waking->comm);
}

void waits_add_waking(struct waits *waits, const struct waking *waking)
{
	struct wait *wait = wait_of(waits, waking->woken);
	bool is_interrupt;
	const struct waiting_thread waker = wakers_identify(&waits->wakers, waking, &is_interrupt);

	forget_waker(wait);
	wait->details.other_tid = waker.tid;
	wait->details.was_ended_by_interrupt = is_interrupt;
	if (!waker.has_registers)
		runtime_context_take_notes(&waits->samples->sideband->languages->context,
					   waking->stack.lasting_notes);
	if (!waits->waker || !waker.kernel_frame_count)
		return;
	if (!is_interrupt)
		name_outsider(waits, waking);
	sample_store_make(waits->samples, &wait->waker,
			  &(struct made_sample){ waits->opened, waking->time, waking->cpu, &waker,
						 !is_interrupt && waking->kind == WAKER_NOT_RECORDED
							 ? STOP_NOT_RECORDED
							 : STOP_UNKNOWN,
						 .stack = &waking->stack });
}

void waits_add_wakeup(struct waits *waits, int32_t tid, uint64_t time)
{
	struct wait *wait = wait_of(waits, tid);

	if (!wait->is_runnable) {
		hand_over(waits, wait, tid, time);
		wait->since = time > wait->since ? time : wait->since;
		wait->is_runnable = true;
	}
	forget_waker(wait);
}

static void look_at(struct waits *waits, int32_t tid)
{
	struct wait *wait = wait_of(waits, tid);
	struct waiting_thread thread = { .pid = wait->pid, .tid = tid };

	if (!wait->sample.record.count || wait->is_runnable || wait->seen.record.count ||
	    !tasks_read_blocked_thread(&thread))
		return;
	sample_store_make(waits->samples, &wait->seen,
			  &(struct made_sample){ waits->opened, wait->since, .thread = &thread });
	wait->details.cause = thread.cause;
	wait->seen_until = clock_ns(CLOCK_MONOTONIC) - waits->clock_offset;
}

void waits_end_batch(struct waits *waits, uint64_t now)
{
	array_for_each (tid, &waits->unseen)
		look_at(waits, *tid);
	waits->unseen.count = 0;
	if (waits->has_started && now >= waits->summed_at + SUM_INTERVAL_NS) {
		wait_sums_flush(&waits->sums, waits->samples,
				waits->samples->recording->last_sample_time);
		waits->summed_at = now;
	}
}

void waits_free(struct waits *waits)
{
	array_for_each (wait, &waits->by_thread)
		free_samples(wait);
	array_free(&waits->by_thread);
	map_free(&waits->index_by_tid);
	array_free(&waits->unseen);
	wait_sums_free(&waits->sums);
	wakers_free(&waits->wakers);
	gaps_free(&waits->gaps);
}
