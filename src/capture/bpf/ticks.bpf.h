/* Which of one CPU's ticks are sampled, and which never came. */
#pragma once

#include "base/walk_hints.h"
#include "capture/bpf/stack_output.bpf.h"

enum { PLACE_BITS = 8, PLACE_SIZE_BITS = 15, MOST_STRIDE_BITS = 7, COUNTED_EVENT_BITS = 3 };

/* Of one event, at its latest tick. */
struct tick_count {
	__u64 stint; /* stands for the event and for one stretch of a thread on the CPU */
	__u64 due; /* the count at which it was due */
	__u32 missed, late;
};

/* Where sp is, as far as a hash of it tells. */
struct place {
	__u32 cost; /* of recent samples, in nanoseconds */
	__u32 phase;
};

struct ticks {
	struct tick_count counts[1 << COUNTED_EVENT_BITS];
	struct place places[1 << PLACE_BITS];
};

/* A clock whose timer is late does not make up for the ticks that it has passed. For any other
 * event, the result means nothing. */
static __always_inline __u64 ticks_passed_by_timer(struct perf_event *event, __u64 period)
{
	__s64 delay = (__s64)bpf_ktime_get_ns() - BPF_CORE_READ(event, hw.hrtimer._softexpires);

	return delay > 0 ? (__u64)delay / period : 0;
}

/* While another BPF program runs on a CPU, or a map is being read there, the kernel drops the
 * samples that have a program, and does not count them. They show as a gap in the event's own
 * count. Across a switch of threads, a clock has such gaps anyway. */
static __always_inline struct tick_count *count_tick(struct ticks *ticks, void *context,
						     struct task_struct *task)
{
	struct perf_event *event = BPF_CORE_READ((struct bpf_perf_event_data_kern *)context, event);
	struct tick_count *latest = &ticks->counts[hint_slot((__u64)event, COUNTED_EVENT_BITS)];
	__u64 stint = (__u64)event ^ (__u64)task->pid << 32 ^ (task->nvcsw + task->nivcsw);
	__u64 period = BPF_CORE_READ(event, hw.last_period), count = 0;

	bpf_core_read(&count, sizeof count, &event->count);

	__u64 ticks_due = latest->stint == stint && period && count > latest->due
				  ? (count - latest->due) / period
				  : 0;

	/* A tick that is only late is followed by one that is early, so the rest is carried over.
	 */
	latest->due = ticks_due ? latest->due + ticks_due * period : count;
	if (ticks_due > 1) {
		latest->missed += ticks_due - 1;
		latest->late += lower(ticks_due - 1, ticks_passed_by_timer(event, period));
	}
	latest->stint = stint;
	return latest;
}

static __always_inline struct place *place_of(struct ticks *ticks, const struct walk_report *report)
{
	return &ticks->places[hint_slot(report->space ^ report->sp >> PLACE_SIZE_BITS, PLACE_BITS)];
}

/* Where stacks have been costly, one tick in 2, 4, 8... is sampled, and stands for them all. The
 * choice is made before anything is known of this stack but its place, and each place starts at a
 * random phase. So whatever is at that place, it gets its true share on average. */
static __always_inline int skips_tick(struct place *place, __u8 stride_bits)
{
	if (!stride_bits)
		return 0;

	__u32 before = place->phase ? place->phase : bpf_get_prandom_u32() | 1;

	place->phase = before + (1U << (-stride_bits & 31));
	return place->phase > before;
}

__noinline __u32 stride_bits_for(__u32 cost, __u32 allowance)
{
	__u32 bits = 0;

	while (bits < MOST_STRIDE_BITS && cost >> bits > allowance)
		bits++;
	return bits;
}

/* One sample that a busy host has held up must not count for much. */
static __always_inline void add_cost(__u32 *average, __u64 cost, __u32 allowance)
{
	__u64 most = *average > allowance ? 8 * (__u64)*average : 3 * (__u64)allowance;

	*average = (7 * (__u64)*average + (cost < most ? cost : most)) / 8;
}
