#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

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

static void *help(void *job)
{
	memory_prepare_thread();
	return work_through(job);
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

	while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, help, &job))
		started++;
	work_through(&job);
	while (started)
		pthread_join(helpers[--started], NULL);
}

struct ordered_job {
	struct ordered_work work;
	pthread_mutex_t lock;
	pthread_cond_t has_room;
	size_t started, finished;
	bool *is_ready; /* by place in the window */
	bool has_failed;
};

/* The next one is not ready while it is being finished, so no other thread does the same. */
static void finish_ready(struct ordered_job *job)
{
	const struct ordered_work *work = &job->work;

	while (!job->has_failed && job->is_ready[job->finished % work->window]) {
		const size_t index = job->finished;

		job->is_ready[index % work->window] = false;
		pthread_mutex_unlock(&job->lock);

		bool goes_on = work->finish(work->context, index);

		pthread_mutex_lock(&job->lock);
		job->has_failed = !goes_on;
		job->finished++;
		pthread_cond_broadcast(&job->has_room);
	}
}

static void work_in_order(void *argument, size_t thread)
{
	struct ordered_job *job = argument;
	const struct ordered_work *work = &job->work;

	(void)thread;
	pthread_mutex_lock(&job->lock);
	while (!job->has_failed && job->started < work->count) {
		if (job->started - job->finished == work->window) {
			pthread_cond_wait(&job->has_room, &job->lock);
			continue;
		}

		const size_t index = job->started++;

		pthread_mutex_unlock(&job->lock);
		work->work(work->context, index);
		pthread_mutex_lock(&job->lock);
		job->is_ready[index % work->window] = true;
		finish_ready(job);
	}
	pthread_mutex_unlock(&job->lock);
}

void parallel_in_order(struct ordered_work work)
{
	struct ordered_job job = { work, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				   .is_ready = allocate_zeroed(work.window, sizeof(bool)) };

	parallel_for(size_min(work.count, usable_cpus()), work_in_order, &job);
	free(job.is_ready);
}
