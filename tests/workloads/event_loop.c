/* event_loop SECONDS [plain]: works between short waits for events. Unless it is plain, a timer's
 * handler then has to end each of many long waits. It prints what went wrong, or "fine". */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>

static volatile sig_atomic_t has_rung;

static void ring(int number)
{
	has_rung = number == SIGALRM;
}

static void work(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
}

static int is_before(double seconds)
{
	return (double)clock() < seconds * CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	int poller = epoll_create1(0), interrupted = 0, uninterrupted = 0;
	struct epoll_event event;
	sigset_t none, alarm;

	for (; is_before(seconds / 2); work())
		interrupted += epoll_wait(poller, &event, 1, 1) < 0;
	sigemptyset(&none);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	signal(SIGALRM, ring);
	for (int round = 0; argc < 3 && is_before(seconds); round++) {
		has_rung = 0;
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1 + round % 400 },
			  NULL);
		work();
		if (epoll_pwait(poller, &event, 1, 2000, &none) == 0 || errno != EINTR)
			uninterrupted++;
		for (interrupted += !has_rung; !has_rung;)
			sigsuspend(&none);
	}
	if (interrupted || uninterrupted)
		printf("%d waits interrupted for nothing, %d not by their signals\n", interrupted,
		       uninterrupted);
	else
		puts("fine");
	return 0;
}
