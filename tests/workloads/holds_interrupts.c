/* Spends much of its time in an interrupt, which tells thousands of watchers that a timer has
 * expired. Meanwhile no other timer runs on that CPU. */
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { NAMES = 200, WATCHERS = 200, EXPIRIES = 100 };

int main(void)
{
	const struct itimerspec soon = { .it_value.tv_nsec = 1000000 };
	struct epoll_event readable = { .events = EPOLLIN };
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), names[NAMES];
	uint64_t count;

	for (int i = 0; i < NAMES; i++)
		names[i] = dup(timer);
	for (int i = 0; i < WATCHERS; i++)
		for (int watcher = epoll_create1(0), name = 0; name < NAMES; name++)
			if (epoll_ctl(watcher, EPOLL_CTL_ADD, names[name], &readable))
				return 1;
	for (int i = 0; i < EXPIRIES; i++) {
		timerfd_settime(timer, 0, &soon, NULL);
		while (read(timer, &count, sizeof count) < 0)
			;
	}
	return 0;
}
