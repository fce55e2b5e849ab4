/* contended [ROUNDS]: waits with known places, causes and wakers.
 *
 * In each round, refresh holds table_lock for 20 ms of work, and lookup waits for it. Then main
 * waits 30 ms in each of await_pipe, await_socket, await_child and nap. A spare thread waits for
 * work that never comes.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum { HELD_NS = 20 * 1000 * 1000, WAIT_US = 30 * 1000 };

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static sem_t is_held, is_done;
static volatile long sink;
static long rounds = 10;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

KEEP void refresh(void)
{
	pthread_mutex_lock(&table_lock);
	sem_post(&is_held);
	for (long end = now() + HELD_NS; now() < end;)
		sink++;
	sink += pthread_mutex_unlock(&table_lock);
}

KEEP void lookup(void)
{
	pthread_mutex_lock(&table_lock);
	sink += pthread_mutex_unlock(&table_lock);
}

KEEP void *refresher(void *unused)
{
	pthread_setname_np(pthread_self(), "refresher");
	for (long i = 0; i < rounds; i++) {
		refresh();
		sem_wait(&is_done);
	}
	return unused;
}

KEEP void *spare(void *unused)
{
	pthread_setname_np(pthread_self(), "spare");
	pthread_mutex_lock(&queue_lock);
	while (sink >= 0)
		pthread_cond_wait(&has_work, &queue_lock);
	return unused;
}

static void answer_later(int fd)
{
	if (fork() == 0) {
		usleep(WAIT_US);
		_exit(fd >= 0 && write(fd, "x", 1) != 1);
	}
}

KEEP void await_pipe(void)
{
	int ends[2];

	if (pipe(ends) == 0) {
		answer_later(ends[1]);
		sink += read(ends[0], &(char){ 0 }, 1);
	}
}

KEEP void await_socket(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0) {
		answer_later(ends[1]);
		sink += recv(ends[0], &(char){ 0 }, 1, 0);
	}
}

KEEP void await_child(void)
{
	answer_later(-1);
	while (wait(NULL) > 0)
		sink++;
}

KEEP void nap(void)
{
	sink += usleep(WAIT_US);
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : rounds;
	sem_init(&is_held, 0, 0);
	sem_init(&is_done, 0, 0);
	pthread_create(&threads[0], NULL, spare, NULL);
	pthread_create(&threads[1], NULL, refresher, NULL);
	for (long i = 0; i < rounds; i++) {
		sem_wait(&is_held);
		lookup();
		sem_post(&is_done);
	}
	await_pipe();
	await_socket();
	await_child();
	nap();
	return 0;
}
