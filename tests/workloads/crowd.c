/* 2,000 threads that are all runnable at once. Fails if it has been given a real-time priority. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

enum { THREADS = 2000 };

static pthread_barrier_t start;

static void *work(void *unused)
{
	pthread_barrier_wait(&start);
	for (volatile long i = 0; i < 1000000; i++)
		;
	return unused;
}

int main(void)
{
	static pthread_t threads[THREADS];

	pthread_barrier_init(&start, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return sched_getscheduler(0) != SCHED_OTHER || getpriority(PRIO_PROCESS, 0) < 0;
}
