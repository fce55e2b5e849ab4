/* server MODE [N]: prints "ready" once it is, and then runs until its input ends.
 *
 *   pair      spin <- left, and spin <- right, in two threads named so
 *   idle N    N threads that sleep, and then spin <- left
 *   relay     spin <- runner, in threads that each start the next and end
 *   late      on each line of input: spin <- late_thread, and spin <- late_child in a new process
 *   orphan    spin <- left, after the main thread has ended
 *   exec      on a line of input, a thread named `replacer` execs "server late"
 *   calls     for each line of input, 20 times: getppid <- ask <- descend x 1000 <- main
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;

KEEP void spin(void)
{
	for (int i = 0; i < 2000000; i++)
		sink++;
}

static void spin_for_a_while(void (*once)(void))
{
	struct timespec used = { 0 };

	while (used.tv_nsec < 100000000 && !used.tv_sec) {
		once();
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
}

static void start(void *(*body)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 * 1024);
	pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &small, body, NULL) != 0)
		exit(1);
}

#define SPINNER(name)                                                                              \
	KEEP void *name(void *unused)                                                              \
	{                                                                                          \
		pthread_setname_np(pthread_self(), #name);                                         \
		while (!unused)                                                                    \
			spin();                                                                    \
		return unused;                                                                     \
	}

SPINNER(left)
SPINNER(right)

KEEP void *sleeper(void *unused)
{
	pause();
	return unused;
}

KEEP void *runner(void *unused)
{
	spin();
	start(runner);
	return unused;
}

KEEP void late_thread(void)
{
	spin();
	sink += 1;
}

KEEP void late_child(void)
{
	spin();
	sink += 2;
}

KEEP void *run_late_thread(void *unused)
{
	spin_for_a_while(late_thread);
	puts("done");
	return unused;
}

KEEP void ask(void)
{
	sink += (unsigned long)getppid();
}

KEEP void descend(int depth)
{
	volatile char frame[100];

	frame[0] = 0;
	if (depth > 1)
		descend(depth - 1);
	else
		ask();
	sink += (unsigned long)frame[0];
}

static void start_late_ones(void)
{
	if (fork() == 0) {
		spin_for_a_while(late_child);
		_exit(0);
	}
	wait(NULL);
	start(run_late_thread);
}

KEEP void *wait_for_end(void *unused)
{
	while (getchar() != EOF)
		;
	exit(unused != NULL);
}

static void *replacer(void *unused)
{
	pthread_setname_np(pthread_self(), "replacer");
	if (getchar() != EOF)
		execl("./server", "server", "late", NULL);
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	setlinebuf(stdout);
	for (long i = argc > 2 ? strtol(argv[2], NULL, 10) : 0; i > 0; i--)
		start(sleeper);
	if (strstr("pair idle orphan", mode))
		start(left);
	if (strcmp(mode, "pair") == 0)
		start(right);
	for (int i = 0; i < 4 && strcmp(mode, "relay") == 0; i++)
		start(runner);
	puts("ready");
	if (strcmp(mode, "exec") == 0) {
		start(replacer);
		pause();
	}
	if (strcmp(mode, "orphan") == 0) {
		start(wait_for_end);
		pthread_exit(NULL);
	}
	while (getchar() != EOF) {
		if (strcmp(mode, "late") == 0)
			start_late_ones();
		for (int i = 0; i < 20 && strcmp(mode, "calls") == 0; i++)
			descend(1000);
		if (strcmp(mode, "calls") == 0)
			puts("done");
	}
	return 0;
}
