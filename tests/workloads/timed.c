/* timed switch|call COUNT: prints the seconds that so many take.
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

int main(int argc, char **argv)
{
	struct timespec start, end;

	if (argc != 3)
		return 1;
	count = strtol(argv[2], NULL, 10);
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (strcmp(argv[1], "switch") == 0)
		switch_threads();
	else
		for (long i = 0; i < count; i++)
			call(i);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n",
	       (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
	return 0;
}
