/* Four threads compute for 0.6 s by the clock, and then sleep for 0.3 s. */
#include <pthread.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

KEEP void compute(void)
{
	for (double end = now() + 0.6; now() < end;)
		for (volatile int i = 0; i < 10000; i++)
			;
}

KEEP int doze(void)
{
	return nanosleep(&(struct timespec){ .tv_nsec = 300000000 }, NULL) + 1;
}

static void *work(void *unused)
{
	compute();
	doze();
	return unused;
}

int main(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	work(NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}
