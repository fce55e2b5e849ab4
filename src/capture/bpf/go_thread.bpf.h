/* Reads where Go's runtime has left a thread's stacks. */
#pragma once

#include "capture/bpf/stack_walk.bpf.h"

/* How `g` has started, word by word, in every version. In `sched`, 1.25 dropped a word before the
 * link that is 0 whenever the link matters. */
struct go_g {
	struct stack_bounds stack;
	__u64 guards[2], panic, defer;
	__u64 m; /* which starts with g0 */
	struct {
		__u64 sp, pc, g, context, link[2];
	} sched;
};

enum { MOST_FRAMES_OFF_GOROUTINE = 12, ROOM_BELOW_FP = 256 };

static __always_inline int read_g(__u64 address, struct go_g *g)
{
	return address >= PAGE && !bpf_probe_read_user(g, sizeof *g, (void *)address);
}

/* Returns the `m` that `address` is a `g` of, with its g0, or else 0. */
static __always_inline __u64 find_m(__u64 address, struct go_g *g0)
{
	__u64 m = address >= PAGE ? user_word(address + __builtin_offsetof(struct go_g, m)) : 0;

	return m >= PAGE && read_g(user_word(m), g0) && g0->m == m ? m : 0;
}

/* Fills in the walk's bounds and its report. C code can have anything in g's register. */
__noinline int go_read_thread(struct walk *walk, __u64 in_tls, __u64 in_register,
			      __u64 goroutine_in_m)
{
	struct go_g g = { 0 };
	__u64 m = find_m(in_tls, &g);

	if (!walk || (!m && !(m = find_m(in_register, &g))))
		return 0;

	struct walk_report *report = &walk->output.piece.report;

	report->knows_go = 1;
	report->go.g0_sp = g.sched.sp;
	walk->stacks[OTHER_STACK] = g.stack;
	if (!read_g(user_word(m + goroutine_in_m), &g))
		return 0;
	walk->stacks[GOROUTINE_STACK] = g.stack;
	report->go.low = g.stack.low;
	report->go.high = g.stack.high;
	report->go.left_sp = g.sched.sp;
	report->go.left_pc = g.sched.pc;
	report->go.left_link = g.sched.link[0] ? g.sched.link[0] : g.sched.link[1];
	return 0;
}

/* Where the goroutine's frames start while the thread is on another stack, or 0. The runtime calls
 * the vDSO and has its signals without noting that, but the frame pointers lead back. */
__noinline __u64 go_left_goroutine_at(const struct walk *walk)
{
	if (!walk)
		return 0;

	const struct stack_bounds *goroutine = &walk->stacks[GOROUTINE_STACK];
	const struct walk_report *report = &walk->output.piece.report;
	__u64 fp = report->fp, left = is_on(goroutine, report->go.left_sp) ? report->go.left_sp : 0;

	for (int i = 0; i < MOST_FRAMES_OFF_GOROUTINE && fp >= PAGE && !is_on(goroutine, fp); i++)
		fp = user_word(fp);
	if (!is_on(goroutine, fp))
		return left;
	fp = higher(fp - ROOM_BELOW_FP, goroutine->low);
	return left ? lower(left, fp) : fp;
}
