#include "analysis/syscall/syscall_totals.h"

static uint32_t thread_of(struct syscall_totals *totals, int32_t pid, int32_t tid, const char *comm)
{
	uint32_t index = totals->merges_threads ? 0
						: map_number(&totals->thread_by_ids, (uint32_t)pid,
							     (uint32_t)tid, totals->threads.count);

	if (index == totals->threads.count)
		array_push(&totals->threads, (struct calling_thread){ .tid = tid });
	totals->threads.items[index].comm = comm;
	return index;
}

struct calling_thread *syscall_totals_add_event(struct syscall_totals *totals, int32_t pid,
						int32_t tid, const char *comm)
{
	uint32_t index = thread_of(totals, pid, tid, comm);

	totals->threads.items[index].events++;
	totals->events++;
	return &totals->threads.items[index];
}

static struct syscall_total *row_of(struct syscall_totals *totals, uint32_t thread,
				    const struct traced_syscall *traced)
{
	uint64_t key = (uint64_t)thread << 32 | traced->type->abi->word_size;
	uint32_t index = map_number(&totals->row_by_key, key, (uint32_t)traced->call.number,
				    totals->rows.count);

	if (index == totals->rows.count)
		array_push(&totals->rows, (struct syscall_total){ .thread = thread,
								  .type = traced->type,
								  .number = traced->call.number });
	return &totals->rows.items[index];
}

static void add_duration(struct syscall_total *row, uint64_t duration)
{
	if (row->durations.count == 0 || duration < row->shortest)
		row->shortest = duration;
	if (duration > row->longest)
		row->longest = duration;
	row->time += duration;
	series_add(&row->durations, (double)duration);
}

static void add_error(struct syscall_total *row, int number)
{
	row->errors++;
	array_for_each (error, &row->by_error)
		if (error->number == number) {
			error->count++;
			return;
		}
	array_push(&row->by_error, (struct error_total){ number, 1 });
}

void syscall_totals_add(struct syscall_totals *totals, const struct traced_syscall *traced)
{
	uint32_t thread = thread_of(totals, traced->call.pid, traced->call.tid, traced->comm);
	uint64_t events = traced->step == SYSCALL_RETURNED ? 2 : 1;
	bool is_child_of_fork = traced->step == SYSCALL_RETURNED_UNPAIRED && !traced->call.result &&
				(traced->type->signature.effect == EFFECT_CLONES ||
				 traced->type->signature.effect == EFFECT_FORKS);

	totals->threads.items[thread].events += events;
	totals->events += events;
	if (!traced_syscall_has_returned(traced) || is_child_of_fork)
		return;

	struct syscall_total *row = row_of(totals, thread, traced);

	row->calls++;
	if (traced_syscall_error(traced))
		add_error(row, traced_syscall_error(traced));
	if (traced->step == SYSCALL_RETURNED)
		add_duration(row, traced->call.exit_time - traced->call.entry_time);
}

static int compare_threads(const void *left, const void *right, void *context)
{
	const struct calling_thread *threads = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return threads[a].events != threads[b].events
		       ? COMPARE(threads[a].events, threads[b].events)
		       : COMPARE(a, b);
}

static int compare_rows(const void *left, const void *right, void *threads)
{
	const struct syscall_total *a = left, *b = right;

	if (a->thread != b->thread)
		return compare_threads(&a->thread, &b->thread, threads);
	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->number, b->number);
}

void syscall_totals_sort(struct syscall_totals *totals)
{
	for (uint32_t i = 0; i < totals->threads.count; i++)
		array_push(&totals->order, i);
	qsort_r(array_reserve(&totals->order, 1), totals->order.count, sizeof *totals->order.items,
		compare_threads, totals->threads.items);
	qsort_r(array_reserve(&totals->rows, 1), totals->rows.count, sizeof *totals->rows.items,
		compare_rows, totals->threads.items);
}

void syscall_totals_free(struct syscall_totals *totals)
{
	array_for_each (row, &totals->rows)
		array_free(&row->by_error);
	array_free(&totals->rows);
	array_free(&totals->threads);
	array_free(&totals->order);
	map_free(&totals->thread_by_ids);
	map_free(&totals->row_by_key);
}
