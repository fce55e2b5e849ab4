/* What scheduler.bpf.c takes and gives. */
#pragma once

#include <linux/types.h>

enum { SAVED_REGISTER_WORDS = 40, MOST_KERNEL_FRAMES = 64 };

struct scheduler_settings {
	__u64 mark; /* see wanted_tasks.bpf.h */
	__u64 pid_namespace; /* the inode of the recorder's */
};

/* A thread has stopped being blocked, and waits for a CPU. */
struct wakeup_piece {
	__u64 time;
	__s32 tid;
	__u32 is_waking; /* it has yet to, and this is the start of a waking_piece */
};

enum waker_kind { WAKER_RECORDED, WAKER_NOT_RECORDED, WAKER_WITHOUT_USER_STACK };

/* Whatever is running starts to wake a thread. It ends after the last frame. */
struct waking_piece {
	struct wakeup_piece woken;
	__s32 pid, tid;
	__u32 kind, kernel_frame_count;
	char comm[16];
	__u64 registers[SAVED_REGISTER_WORDS];
	__u64 kernel_frames[MOST_KERNEL_FRAMES];
};

/* A thread that is on no CPU. */
struct waiting_thread_piece {
	__s32 pid, tid;
	__u32 is_runnable, kernel_frame_count;
	__u64 thread_pointer;
	__u64 registers[SAVED_REGISTER_WORDS]; /* the start of the kernel's struct pt_regs */
	__u64 kernel_frames[MOST_KERNEL_FRAMES];
};
