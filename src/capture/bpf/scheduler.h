/* Loads scheduler.bpf.c, and reads what it gives. */
#pragma once

#include "capture/bpf/kernel_program.h"
#include "capture/bpf/scheduler_piece.h"
#include "capture/host/tasks.h"
#include "perfdata/sample.h"

/* Once started, it writes a waking_piece and a wakeup_piece to the rings each time that a recorded
 * thread is woken. NULL if BPF is not to be had. */
struct kernel_program *scheduler_load_wakeups(uint64_t mark, int cpu_limit);
void scheduler_start_wakeups(struct kernel_program *wakeups);

struct waking {
	int32_t woken;
	uint64_t time;
	enum waker_kind kind;
	struct waiting_thread thread; /* the one that was running, maybe under an interrupt */
	char comm[16];
	uint64_t kernel_frames[MOST_KERNEL_FRAMES];

	/* From the collector. */
	int cpu;
	struct separate_copy stack;
};

bool scheduler_decode_waking(struct cursor bytes, struct waking *waking);

/* Calls `take` with each recorded thread that is on no CPU, but for the kernel's own. Fails if BPF
 * is not to be had. */
bool scheduler_for_each_waiting_thread(uint64_t mark,
				       void (*take)(void *context, const struct waiting_thread *),
				       void *context);
