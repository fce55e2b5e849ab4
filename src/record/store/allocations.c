#include "record/store/allocations.h"

enum { FEWEST_SWEPT = 2048, ALL_PROCESSES = -1 };

struct allocation {
	struct held_sample sample;
	uint64_t size, weight;
	int32_t pid;
	uint32_t block;
};

static bool take_request(void *context, const struct heap_request *request, const uint8_t *stack)
{
	struct allocations *allocations = context;
	/* Any other is not plumb's to read. */
	const struct process *process =
		machine_find_process(allocations->samples->sideband->machine, request->pid);
	const struct waiting_thread thread = {
		request->pid,	   request->tid,      .sp = request->sp,
		.pc = request->pc, .fp = request->fp, .thread_pointer = request->thread_pointer
	};
	const struct separate_copy copy = {
		.pieces = &(struct memory_span){ request->sp, stack, request->copied }, .count = 1
	};

	if (!process || request->pid <= 0 || !request->size)
		return false;
	if (request->time > allocations->latest_time)
		allocations->latest_time = request->time;
	sample_store_make(allocations->samples, &allocations->latest,
			  &(struct made_sample){ allocations->opened, allocations->latest_time,
						 .thread = &thread,
						 .stack = request->copied ? &copy : NULL,
						 .starts_in_hook = true });
	sample_store_release(allocations->samples, &allocations->latest,
			     &(struct sample_ending){ allocations->allocated,
						      allocations->latest_time,
						      .period = request->weight });
	if (request->block < HEAP_BLOCKS &&
	    !heap_feed_bytes_left(allocations->feed, request->block)) {
		heap_feed_drop_block(allocations->feed, request->block);
	} else if (request->block < HEAP_BLOCKS) {
		array_push(&allocations->held,
			   (struct allocation){ allocations->latest, request->size, request->weight,
						request->pid, request->block });
		allocations->latest = (struct held_sample){ 0 };
	}
	/* The frames of a language are in memory that goes on changing. */
	return process->runtimes.has_any;
}

void allocations_catch_up(struct allocations *allocations, uint64_t time)
{
	if (!allocations->feed)
		return;
	heap_feed_take(allocations->feed, time, take_request, allocations);
	if (time > allocations->latest_time)
		allocations->latest_time = time;
}

static uint64_t weight_left(const struct allocations *allocations, const struct allocation *held)
{
	uint64_t left = heap_feed_bytes_left(allocations->feed, held->block);

	return left >= held->size
		       ? held->weight
		       : (uint64_t)((double)held->weight * (double)left / (double)held->size);
}

/* Drops those that have been freed, and those of `ended`, which are stored if they `count`. */
static void sweep(struct allocations *allocations, int32_t ended, bool count)
{
	size_t kept = 0;

	allocations->bytes_at_sweep = 0;
	array_for_each (held, &allocations->held) {
		uint64_t weight = weight_left(allocations, held);

		if (weight && held->pid != ended && ended != ALL_PROCESSES) {
			allocations->bytes_at_sweep += weight;
			allocations->held.items[kept++] = *held;
			continue;
		}
		if (weight && count)
			sample_store_release(allocations->samples, &held->sample,
					     &(struct sample_ending){ allocations->live,
								      allocations->latest_time,
								      .period = weight });
		heap_feed_drop_block(allocations->feed, held->block);
		array_free(&held->sample.record);
	}
	allocations->held.count = allocations->count_at_sweep = kept;
}

static uint32_t *more_threads_of(struct allocations *allocations, int32_t pid)
{
	map_number(&allocations->threads_by_pid, (uint32_t)pid, 0, 0);
	return map_slot(&allocations->threads_by_pid, (uint32_t)pid, 0);
}

void allocations_add_record(struct allocations *allocations, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	if (!allocations->feed)
		return;
	allocations_catch_up(allocations, record->time);
	/* What a program has when it starts another is no leak. */
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm) && comm.is_exec)
		sweep(allocations, comm.pid, false);
	if ((record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT) ||
	    !record_decode_task(record, &task))
		return;

	uint32_t *more_threads = more_threads_of(allocations, task.pid);

	if (record->type == PERF_RECORD_FORK)
		*more_threads = task.pid == task.tid ? 0 : *more_threads + 1;
	else if (*more_threads)
		--*more_threads;
	else
		sweep(allocations, task.pid, true);
}

void allocations_end_batch(struct allocations *allocations, uint64_t now)
{
	if (!allocations->feed)
		return;
	allocations_catch_up(allocations, now);
	if (allocations->held.count > allocations->count_at_sweep * 5 / 4 + FEWEST_SWEPT)
		sweep(allocations, 0, false);
	heap_feed_set_rate(allocations->feed, now, allocations->bytes_at_sweep);
}

void allocations_end(struct allocations *allocations, uint64_t time)
{
	allocations_catch_up(allocations, time);
	sweep(allocations, ALL_PROCESSES, true);
}

void allocations_free(struct allocations *allocations)
{
	array_for_each (held, &allocations->held)
		array_free(&held->sample.record);
	array_free(&allocations->held);
	array_free(&allocations->latest.record);
	map_free(&allocations->threads_by_pid);
}
