#include "session/idle_threads.h"

enum { IDLE_BELOW_PERCENT = 1 };

struct thread_time {
	uint64_t all, busy;
};

/* A lock that never comes is most often a way to park a thread. */
static bool is_busy(struct wait_details wait)
{
	return wait.cause >= CAUSE_CPU_QUEUE || wait.cause == CAUSE_DISK ||
	       wait.cause == CAUSE_PAGE_FAULT || (wait.cause == CAUSE_LOCK && !wait.is_unfinished);
}

static enum verdict add_time(void *context, struct resolved_sample *resolved, struct error *error)
{
	struct idle_threads *threads = context;
	uint32_t index = map_number(&threads->index_by_tid, (uint32_t)resolved->sample.tid, 0,
				    threads->times.count);

	(void)error;
	array_grow_zeroed(&threads->times, index + (size_t)1);
	threads->times.items[index].all += resolved->sample.period;
	threads->times.items[index].busy += is_busy(resolved->wait) ? resolved->sample.period : 0;
	return VERDICT_DROP;
}

struct stage idle_threads_finding_stage(struct idle_threads *threads)
{
	return (struct stage){ threads, .take_resolved = add_time };
}

static bool is_not_idle(void *context, struct sample *sample)
{
	const struct idle_threads *threads = context;
	uint32_t index = map_get(&threads->index_by_tid, (uint32_t)sample->tid, 0);

	/* 0 is the kernel's own idle thread. */
	return sample->tid && (index == MAP_ABSENT ||
			       threads->times.items[index].busy >=
				       threads->times.items[index].all / 100 * IDLE_BELOW_PERCENT);
}

struct stage idle_threads_dropping_stage(struct idle_threads *threads)
{
	return (struct stage){ threads, .take_sample = is_not_idle };
}

void idle_threads_free(struct idle_threads *threads)
{
	array_free(&threads->times);
	map_free(&threads->index_by_tid);
}
