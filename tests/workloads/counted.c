/* counted MODE [N]: threads whose page faults are known, and that come and go in awkward ways.
 *
 * Each mode prints "ready", and waits for a byte or the end of its input. Then:
 *   wait N   N threads that were there already take 20 faults each, and so does one new thread
 *   churn N  threads have been starting and ending all along; the next N take 100 faults each
 *   linger   "early" takes 1000 faults and ends, "late" takes 2000 and stays, and main takes 3000,
 *            prints "done" and waits for input again
 *   exec     a second thread takes 1000 faults, and execs a shell that exits with 7
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static atomic_int has_begun;

static void touch(long pages)
{
	size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
}

static void say_and_wait(const char *word)
{
	puts(word);
	fflush(stdout);
	getchar();
}

static pthread_t start(void *(*function)(void *), long argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * 1024);
	if (pthread_create(&thread, &attributes, function, (void *)argument))
		abort();
	return thread;
}

static void *early(void *pages)
{
	pthread_setname_np(pthread_self(), "early");
	if (pages)
		touch((long)pages);
	return NULL;
}

static void *waiter(void *pages)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	touch((long)pages);
	pthread_barrier_wait(&barrier);
	return NULL;
}

static void *churner(void *count)
{
	while (!has_begun)
		pthread_join(start(early, 0), NULL);
	for (long i = 0; i < (long)count; i++)
		pthread_join(start(early, 100), NULL);
	return NULL;
}

static void *late(void *pages)
{
	pthread_setname_np(pthread_self(), "late");
	touch((long)pages);
	pthread_barrier_wait(&barrier);
	pause();
	return NULL;
}

static void *replacer(void *pages)
{
	touch((long)pages);
	execlp("sh", "sh", "-c", "exit 7", NULL);
	abort();
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? atol(argv[2]) : 1;

	pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
	if (strcmp(argv[1], "wait") == 0) {
		for (long i = 0; i < count; i++)
			start(waiter, 20);
		pthread_barrier_wait(&barrier);
		say_and_wait("ready");
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		pthread_join(start(early, 20), NULL);
	} else if (strcmp(argv[1], "churn") == 0) {
		pthread_t thread = start(churner, count);

		say_and_wait("ready");
		has_begun = 1;
		pthread_join(thread, NULL);
	} else if (strcmp(argv[1], "linger") == 0) {
		say_and_wait("ready");
		pthread_join(start(early, 1000), NULL);
		start(late, 2000);
		touch(3000);
		pthread_barrier_wait(&barrier);
		say_and_wait("done");
	} else {
		say_and_wait("ready");
		pthread_join(start(replacer, 1000), NULL);
	}
	return 0;
}
