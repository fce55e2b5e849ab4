#include "base/wait_cause.h"

#include "base/text.h"

struct sign {
	enum wait_cause cause;
	const char *const *names; /* ends with NULL */
};

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

const char *wait_cause_name(enum wait_cause cause)
{
	static const char *const names[CAUSE_COUNT] = {
		[CAUSE_UNKNOWN] = "unknown",
		[CAUSE_OTHER] = "other",
		[CAUSE_LOCK] = "lock",
		[CAUSE_CONDITION] = "condition",
		[CAUSE_DISK] = "disk",
		[CAUSE_NETWORK] = "network",
		[CAUSE_SLEEP] = "sleep",
		[CAUSE_CHILD] = "child",
		[CAUSE_PAGE_FAULT] = "page fault",
		[CAUSE_PIPE] = "pipe",
		[CAUSE_POLL] = "poll",
		[CAUSE_SIGNAL] = "signal",
		[CAUSE_TERMINAL] = "terminal",
		[CAUSE_CPU_QUEUE] = "CPU queue",
		[CAUSE_NONE] = "running",
	};

	return names[cause];
}

/* Each is the start of a name, after any underscores. */
static const struct sign kernel_signs[] = {
	{ CAUSE_PAGE_FAULT, NAMES("handle_mm_fault", "do_user_addr_fault", "do_page_fault",
				  "exc_page_fault", "asm_exc_page_fault") },
	{ CAUSE_LOCK,
	  NAMES("futex", "do_futex", "mutex_lock", "rwsem_down", "rt_mutex", "down", "percpu_rwsem",
		"locks_lock", "flock_", "fcntl_setlk", "posix_lock", "do_semtimedop") },
	{ CAUSE_SLEEP, NAMES("do_nanosleep", "hrtimer_nanosleep", "alarmtimer_do_nsleep", "msleep",
			     "usleep_range", "timerfd_read") },
	{ CAUSE_CHILD, NAMES("do_wait", "kernel_wait", "wait_for_vfork_done", "kernel_clone") },
	{ CAUSE_DISK,
	  NAMES("io_schedule", "bit_wait_io", "folio_wait", "wait_on_page", "wait_on_buffer",
		"submit_bio", "blk_", "blkdev_", "iomap_", "balance_dirty_pages", "rq_qos_wait",
		"wb_wait", "jbd2_", "ext4_", "xfs_", "xlog_", "btrfs_", "f2fs_", "vfs_fsync") },
	{ CAUSE_NETWORK, NAMES("sk_", "skb_wait", "sock_", "tcp_", "udp_", "inet_", "inet6_",
			       "unix_", "netlink_", "rpc_wait") },
	{ CAUSE_PIPE, NAMES("pipe_", "anon_pipe_", "fifo_", "wait_for_partner") },
	{ CAUSE_POLL,
	  NAMES("ep_poll", "do_epoll", "do_poll", "do_sys_poll", "do_select", "core_sys_select",
		"poll_schedule_timeout", "io_cqring_wait", "eventfd_read") },
	{ CAUSE_SIGNAL,
	  NAMES("sigsuspend", "do_sigtimedwait", "do_signal_stop", "ptrace_stop", "signalfd_",
		"do_sys_pause", "x64_sys_pause", "ia32_sys_pause", "sys_pause") },
	{ CAUSE_TERMINAL, NAMES("n_tty_", "tty_") },
};

enum wait_cause wait_cause_in_kernel(const char *function)
{
	function += strspn(function, "_");
	for (size_t i = 0; i < COUNT_OF(kernel_signs); i++)
		for (const char *const *name = kernel_signs[i].names; *name; name++)
			if (text_starts_with(function, *name))
				return kernel_signs[i].cause;
	return CAUSE_OTHER;
}

/* Each is a part of a name, so that it is found in a mangled one too. */
static const struct sign futex_signs[] = {
	{ CAUSE_CONDITION, NAMES("pthread_cond_", "Condvar", "6Thread4park", "park_timeout",
				 "runtime.note", "pthread_barrier_wait", "ConditionObject.await") },
	{ CAUSE_CHILD,
	  NAMES("pthread_join", "pthread_clockjoin", "pthread_timedjoin", "Thread.join") },
	{ CAUSE_SLEEP, NAMES("Thread.sleep") },
	{ CAUSE_LOCK,
	  NAMES("ObjectMonitor5enter", "AbstractQueuedSynchronizer.acquire", "take_gil") },
};

enum wait_cause wait_cause_of_futex_in(const char *symbol)
{
	for (size_t i = 0; i < COUNT_OF(futex_signs); i++)
		for (const char *const *name = futex_signs[i].names; *name; name++)
			if (strstr(symbol, *name))
				return futex_signs[i].cause;
	return CAUSE_OTHER;
}
