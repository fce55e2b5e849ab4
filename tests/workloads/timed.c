/* timed switch|call COUNT: prints the seconds that so many take.
 * timed spin DEPTH: works for a second under that many frames, and prints the share of that time
 * for which it had no CPU.
 *
 * In a switch, one thread wakes another through a futex, and blocks. Both are on one CPU.
 */
#define _GNU_SOURCE

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>

static sem_t turns[2];
static long count;

__attribute__((noinline)) void call(long number)
{
	__asm__ volatile("nop"); /* so that the two probes have different addresses */
	STAP_PROBE1(timed, call, number);
}

static void *take_turns(void *own)
{
	sem_t *other = own == &turns[0] ? &turns[1] : &turns[0];

	for (long i = 0; i < count / 2; i++) {
		sem_wait(own);
		sem_post(other);
	}
	return NULL;
}

static void switch_threads(void)
{
	cpu_set_t cpus;
	pthread_t thread;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	pthread_create(&thread, NULL, take_turns, &turns[1]);
	take_turns(&turns[0]);
	pthread_join(thread, NULL);
}

static double seconds_on(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A pause of more than a microsecond between two looks at the clock is not its own. */
__attribute__((noinline)) static void spin(long depth, volatile double *lost)
{
	if (depth) {
		spin(depth - 1, lost);
		*lost += 0;
		return;
	}
	for (double now = seconds_on(CLOCK_MONOTONIC), end = now + 1; now < end;) {
		double pause = seconds_on(CLOCK_MONOTONIC) - now;

		*lost += pause > 1e-6 ? pause : 0;
		now += pause;
	}
}

int main(int argc, char **argv)
{
	double lost = 0;

	if (argc != 3)
		return 1;
	count = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "spin") == 0) {
		spin(count, &lost);
		return printf("%f\n", lost) < 0;
	}

	double start = seconds_on(CLOCK_MONOTONIC);

	if (strcmp(argv[1], "switch") == 0)
		switch_threads();
	else
		for (long i = 0; i < count; i++)
			call(i);
	printf("%f\n", seconds_on(CLOCK_MONOTONIC) - start);
	return 0;
}
