#include "perfdata/read/pager.h"

#include "base/file.h"
#include "base/memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STEP = 4 << 20, STEPS_AHEAD = 4, STEPS_BEHIND = 1, MOST_STEPS_BEHIND = 8, FEWEST_STEPS = 8 };
enum { MAPPED_BY_ONE_FAULT = 64 << 10 };

/* Positions are counted in steps. */
struct pager {
	const uint8_t *mapped;
	size_t whole_steps;
	int self; /* a descriptor for this process, or -1 */
	atomic_size_t from, until, next_to_release;
	atomic_bool is_stopping;
	sem_t moved;
	pthread_t thread;
};

static void release_step(const struct pager *pager, size_t step)
{
	madvise((void *)(pager->mapped + step * STEP), STEP, MADV_DONTNEED);
}

/* Either thread may call this. Returns false if no more than `kept` steps lie behind the reader. */
static bool release_oldest(struct pager *pager, size_t kept)
{
	size_t step = pager->next_to_release;

	if (step + kept >= pager->from)
		return false;
	if (atomic_compare_exchange_strong(&pager->next_to_release, &step, step + 1))
		release_step(pager, step);
	return true;
}

/* One call does the work of all those faults in two thirds of the time. It needs Linux 6.13. */
static bool map_at_once(struct pager *pager, const uint8_t *bytes)
{
	struct iovec places[STEP / MAPPED_BY_ONE_FAULT];

	if (pager->self < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(places); i++)
		places[i] = (struct iovec){ (void *)(bytes + i * MAPPED_BY_ONE_FAULT), 1 };
	if (syscall(SYS_process_madvise, pager->self, places, COUNT_OF(places), MADV_POPULATE_READ,
		    0) >= 0)
		return true;
	file_close(pager->self);
	pager->self = -1;
	return false;
}

static void map_step(struct pager *pager, size_t step)
{
	const uint8_t *bytes = pager->mapped + step * STEP;

	if (!map_at_once(pager, bytes))
		for (size_t offset = 0; offset < STEP; offset += MAPPED_BY_ONE_FAULT)
			(void)*(const volatile uint8_t *)(bytes + offset);
	/* The reader may have passed it and let it go meanwhile. */
	if (step < pager->next_to_release)
		release_step(pager, step);
}

static void *follow_reader(void *argument)
{
	struct pager *pager = argument;
	size_t next_to_map = 0;

	pager->self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	while (!pager->is_stopping) {
		size_t until = pager->until;

		next_to_map = size_max(next_to_map, until + 1);
		if (release_oldest(pager, STEPS_BEHIND))
			continue;
		if (next_to_map <= until + STEPS_AHEAD && next_to_map < pager->whole_steps)
			map_step(pager, next_to_map++);
		else
			sem_wait(&pager->moved);
	}
	file_close(pager->self);
	return NULL;
}

struct pager *pager_start(const uint8_t *mapped, size_t size)
{
	if (size / STEP < FEWEST_STEPS)
		return NULL;

	struct pager *pager = allocate_zeroed(1, sizeof *pager);
	sigset_t others, before;

	pager->mapped = mapped;
	pager->whole_steps = size / STEP;
	sem_init(&pager->moved, 0, 0);
	/* It takes no signal but that of its own faults. */
	sigfillset(&others);
	sigdelset(&others, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &others, &before);

	int failure = pthread_create(&pager->thread, NULL, follow_reader, pager);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		return pager;
	free(pager);
	return NULL;
}

void pager_move(struct pager *pager, size_t from, size_t until)
{
	if (from / STEP <= pager->from && until / STEP <= pager->until)
		return;
	pager->from = size_max(pager->from, from / STEP);
	pager->until = size_max(pager->until, until / STEP);
	sem_post(&pager->moved);
	/* Memory must stay small even if the thread gets no CPU. */
	while (release_oldest(pager, MOST_STEPS_BEHIND))
		continue;
}

void pager_stop(struct pager *pager)
{
	if (!pager)
		return;
	pager->is_stopping = true;
	sem_post(&pager->moved);
	pthread_join(pager->thread, NULL);
	sem_destroy(&pager->moved);
	free(pager);
}
