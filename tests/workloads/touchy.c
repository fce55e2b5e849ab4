/* touchy SECONDS: goes in and out of calls that any stop would interrupt, while it sends itself
 * signals and ignores others. It prints what went wrong, or "fine". */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void handle(int number)
{
	handled += number == SIGUSR1;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	int poller = epoll_create1(0), sent = 0, interrupted = 0;
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);
	signal(SIGUSR1, handle);
	while ((double)clock() < seconds * CLOCKS_PER_SEC) {
		sent += raise(SIGUSR1) == 0;
		interrupted +=
			sigtimedwait(&none, NULL, &(struct timespec){ 0, 1 }) < 0 && errno == EINTR;
	}
	/* Under a tracer, its SIGCHLD would end the wait. */
	if (fork() == 0)
		_exit(usleep(10000));
	interrupted += epoll_wait(poller, &event, 1, 50) < 0;
	if (interrupted || handled != sent)
		printf("%d calls interrupted, %d of %d signals handled\n", interrupted, handled,
		       sent);
	else
		puts("fine");
	return 0;
}
