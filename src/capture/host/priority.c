#include "capture/host/priority.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

void priority_raise(bool only_records)
{
	const struct sched_param lowest_real_time = { .sched_priority = 1 }, ordinary = { 0 };

	/* Any other policy is the user's choice. */
	if (sched_getscheduler(0) != SCHED_OTHER)
		return;
	/* A cgroup may have no real time to give, even to root. */
	if (only_records &&
	    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest_real_time) == 0)
		return;
	if (sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &ordinary) == 0)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

bool priority_set(int priority, struct error *error)
{
	const struct sched_param chosen = { .sched_priority = priority };

	return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &chosen) == 0 ||
	       fail(error, "cannot take the real-time priority %d: %s", priority, strerror(errno));
}
