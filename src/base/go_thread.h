/* What Go's runtime knows about the stacks of one of its threads. BPF reads it at a sample.
 *
 * A thread runs a goroutine on that one's own stack, and the runtime and C on the thread's, which
 * Go calls g0. Each stack's `g` keeps where it was left. */
#pragma once

#include <linux/types.h>

struct go_thread {
	/* The goroutine's. All are 0 if the thread has none. */
	__u64 low, high;
	__u64 left_sp, left_pc, left_link;

	__u64 g0_sp; /* where the next switch to g0 starts, or the latest did */
};

/* Where a thread's `g` and its goroutine are found. It differs between builds. */
struct go_layout {
	__s32 g_in_tls; /* from the thread pointer; 0 if only a register leads to it */
	__u32 goroutine_in_m; /* 0 if the program is not Go's */
};
