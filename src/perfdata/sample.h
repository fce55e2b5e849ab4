/* PERF_RECORD_SAMPLE, decoded and rewritten. */
#pragma once

#include "base/memory_span.h"
#include "base/stop_reason.h"
#include "base/walk_hints.h"
#include "perfdata/branch.h"
#include "perfdata/counter_values.h"
#include "perfdata/record.h"

#include <time.h>

struct sample_registers {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE when there are none */
	uint64_t mask;
	struct cursor values; /* 8 bytes for each bit of the mask */
};

/* The first `count` of perf's registers. `all` must last as long as the result. */
static inline struct sample_registers sample_registers_of_all(bool is_32_bit, const uint64_t *all,
							      size_t count)
{
	return (struct sample_registers){ is_32_bit ? PERF_SAMPLE_REGS_ABI_32
						    : PERF_SAMPLE_REGS_ABI_64,
					  (UINT64_C(1) << count) - 1,
					  cursor_over(all, count * sizeof *all, false) };
}

/* Beside a frame-pointer chain, enough for the innermost frames, which often have none. */
enum { FRAME_POINTER_COPY = 1024 };

/* A stack that the recorder copied by other means than the sample itself. */
struct separate_copy {
	bool was_tried, was_lost, was_skipped;
	const struct walk_report *report; /* NULL unless BPF made the copy */
	const struct memory_span *pieces;
	size_t count;
	struct cursor notes, lasting_notes; /* see runtime_hints.h */
};

/* The cursors point into the record. A field that the event lacks is 0, or -1 for ids and cpu. */
struct sample {
	const struct event *event;
	uint16_t misc;
	int32_t pid, tid, cpu;
	uint64_t ip, time, address, period;
	struct counter_values counters; /* for PERF_SAMPLE_READ */
	struct cursor chain; /* 8 bytes an entry: addresses, leaf first, and PERF_CONTEXT_* */
	bool user_chain_is_lost; /* it was deferred, and never came */
	struct cursor raw; /* a tracepoint's fields: see tracepoint.h */
	struct cursor branches; /* for branch_next */
	struct sample_registers user_registers;
	struct cursor user_stack; /* the bytes that were really copied, from the stack pointer up */

	struct separate_copy separate_copy;
	const struct traced *traced; /* as in its record */

	/* The stored bytes around the chain and the stack copy, for sample_encode_unwound. */
	struct cursor before_chain, after_chain, after_stack;
};

/* Fails if the record is shorter than its fields say. */
bool sample_decode(const struct record *record, struct sample *sample);

/* The fields that few commands ask for. */
struct sample_extras {
	uint64_t id, stream_id;
	uint64_t weight; /* as stored: see union perf_sample_weight */
	uint64_t costs[3]; /* its parts: the weight itself, and two latencies that some CPUs add */
	uint64_t data_source, transaction;
	struct sample_registers registers; /* at the interrupt */
	uint64_t physical_address, cgroup, data_page_size, code_page_size;
};

/* For an event with BRANCH_COUNTERS. */
static inline struct cursor sample_branch_counters(const struct sample *sample)
{
	return cursor_over(sample->branches.at + sample->branches.left,
			   branch_count(sample->branches) * sizeof(uint64_t),
			   sample->branches.swapped);
}

struct sample_extras sample_extras(const struct sample *sample, const struct event *stored_as);

static inline bool sample_in_kernel(const struct sample *sample)
{
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
}

/* On another clock nothing can be ordered against a jitdump, so its last word counts. */
static inline uint64_t sample_monotonic_time(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC ? sample->time : UINT64_MAX;
}

static inline enum stop_reason sample_stop_reason(const struct sample *sample)
{
	if (!sample->event->resolved_chains && !sample->event->has_stop_reasons)
		return STOP_UNKNOWN;
	return (enum stop_reason)((sample->misc & STOP_REASON_MASK) >> STOP_REASON_SHIFT |
				  (sample->misc & STOP_REASON_FIFTH_BIT) << 1);
}

static inline uint16_t sample_misc_with_stop(unsigned misc, enum stop_reason stop)
{
	return (uint16_t)((misc & ~(unsigned)STOP_REASON_MASK) | (stop & 0xf) << STOP_REASON_SHIFT |
			  (stop >> 1 & STOP_REASON_FIFTH_BIT));
}

/* For how many of the event's ticks or hits it stands, which may be none. Its period is that of
 * them all. */
static inline uint64_t sample_stride(const struct sample *sample)
{
	bool is_plumbs = sample->event->resolved_chains || sample->separate_copy.report;

	if (sample->separate_copy.was_skipped || sample_stop_reason(sample) == STOP_STACK_SKIPPED)
		return 0;
	return is_plumbs ? UINT64_C(1) << ((sample->misc & STRIDE_MASK) >> STRIDE_SHIFT) : 1;
}

/* Makes it stand for 2 to the power of `bits` times as many. */
static inline void sample_widen_stride(struct sample *sample, unsigned bits)
{
	sample->period <<= bits;
	sample->misc = (uint16_t)(sample->misc + (bits << STRIDE_SHIFT));
}

/* How many chain entries fit in one record beside the sample's other fields. */
size_t sample_chain_room(const struct sample *sample);

/* Appends a sample with `chain` in place of its own, and without its user registers and stack copy.
 * `out` has the sample's byte order. */
void sample_encode_unwound(struct buffer *out, const struct sample *sample, const uint64_t *chain,
			   size_t length, enum stop_reason stop);

/* Appends the fields from the identifier to the period, for a sample that the kernel did not write.
 * All but its place, its thread and its CPU are 0. */
void sample_encode_first_fields(struct buffer *out, const struct sample *sample);

/* Changes `attr` to describe what sample_encode_unwound makes of its samples. */
void sample_attr_after_unwinding(struct perf_event_attr *attr, bool keeps_user_registers);

/* These change the last sample in `out`, which is at `start` and has the fields of `attr`. */

/* Adds the field if it has none. Fails if that would make it too long. */
bool sample_set_period(struct buffer *out, size_t start, const struct perf_event_attr *attr,
		       uint64_t period);
void sample_set_time(struct buffer *out, size_t start, const struct perf_event_attr *attr,
		     uint64_t time);
void sample_set_ip(struct buffer *out, size_t start, const struct perf_event_attr *attr,
		   uint64_t ip);
