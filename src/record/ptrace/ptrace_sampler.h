/* Samples without perf events. At each tick it stops the threads that are running, and unwinds them
 * where they stand. A sample's weight is its thread's CPU time since the one before. */
#pragma once

#include "capture/target/workload.h"
#include "record/ptrace/task_tree.h"

/* A stop costs several times as much as an interrupt. */
enum { PTRACE_FREQUENCY = 499 };

/* Set the first seven and what `tree` needs, and leave the rest as zeroes. */
struct ptrace_sampler {
	const struct event *on_cpu, *off_cpu; /* as opened; the second may be NULL */
	const struct recording *stored;
	uint64_t interval; /* between ticks, on average */
	struct workload *workload; /* which it waits for, as it must for all children */
	const struct notices *notices;
	bool is_on;
	struct task_tree tree;

	uint64_t next_tick, tick_length;
	size_t awaited_stops;
	uint64_t random;
	struct held_sample latest;
	struct buffer text;
};

/* Waits for the next tick, for a stop, or until one of the two descriptors can be read. Returns
 * whether the first can. */
bool ptrace_sampler_wait(struct ptrace_sampler *sampler, int wake_fd, int other_fd, int timeout_ms);

/* Takes the samples that are due. */
void ptrace_sampler_work(struct ptrace_sampler *sampler);

/* Stores those that are not over. They begin again at the next tick. */
void ptrace_sampler_end_waits(struct ptrace_sampler *sampler);

/* Does that, and lets go of all threads. */
void ptrace_sampler_stop(struct ptrace_sampler *sampler);

void ptrace_sampler_free(struct ptrace_sampler *sampler);
