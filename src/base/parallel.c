#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { MOST_THREADS = 16 };

struct job {
	atomic_size_t next;
	size_t count;
	void (*work)(void *context, size_t index);
	void *context;
};

static void *work_through(void *argument)
{
	struct job *job = argument;

	for (size_t index; (index = atomic_fetch_add(&job->next, 1)) < job->count;)
		job->work(job->context, index);
	return NULL;
}

size_t usable_cpus(void)
{
	cpu_set_t cpus;

	/* It fails on machines with more CPUs than a cpu_set_t holds. */
	return sched_getaffinity(0, sizeof cpus, &cpus) ? MOST_THREADS : (size_t)CPU_COUNT(&cpus);
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct job job = { .count = count, .work = work, .context = context };
	size_t wanted = size_min(size_min(usable_cpus(), count), MOST_THREADS);
	pthread_t helpers[MOST_THREADS];
	size_t started = 0;

	while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, work_through, &job))
		started++;
	work_through(&job);
	while (started)
		pthread_join(helpers[--started], NULL);
}
