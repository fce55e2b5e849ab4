/* What a thread waits for. Recordings store these numbers, so they never change. */
#pragma once

enum wait_cause {
	CAUSE_UNKNOWN = 0,
	CAUSE_OTHER = 1,
	CAUSE_LOCK = 2,
	CAUSE_CONDITION = 3,
	CAUSE_DISK = 4,
	CAUSE_NETWORK = 5,
	CAUSE_SLEEP = 6,
	CAUSE_CHILD = 7,
	CAUSE_PAGE_FAULT = 8,
	CAUSE_PIPE = 9,
	CAUSE_POLL = 10,
	CAUSE_SIGNAL = 11,
	CAUSE_TERMINAL = 12,
	/* No recording has these two. */
	CAUSE_CPU_QUEUE,
	CAUSE_NONE, /* it is running */
	CAUSE_COUNT,
};

const char *wait_cause_name(enum wait_cause cause);

/* Of a thread that is blocked in or under that function of the kernel. CAUSE_OTHER if that says
 * nothing. */
enum wait_cause wait_cause_in_kernel(const char *function);

/* The kernel has only futexes, so it takes the caller to tell what one stands for. `symbol` is as
 * stored. */
enum wait_cause wait_cause_of_futex_in(const char *symbol);
