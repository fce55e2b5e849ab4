/* Makes samples of the steps of a trace. */
#pragma once

#include "itrace/synth_events.h"
#include "itrace/thread_stack.h"

struct traced_thread;

/* How far one ring's steps have been taken. Set `ring`, and leave the rest as zeroes. */
struct ring_state {
	const struct trace_ring *ring;

	struct trace_context context;
	struct traced_thread *thread;
	uint64_t time, ip;
	bool is_in_gap;
	uint64_t gap_time;
	uint64_t instructions, cycles; /* so far */
	uint64_t coming_cycles; /* see STEP_CYCLES */
	uint64_t instructions_at_cycles;
	uint64_t sampled_instructions, sampled_cycles, next_sample_time;
	struct {
		uint64_t instructions, cycles;
	} told[2]; /* in samples of instructions, and of branches */
	uint64_t clock_ratio;
};

/* Each is followed by a record. */
struct synthesized {
	struct event *event; /* NULL for an error */
	uint64_t time;
	struct traced traced;
};

/* Set those above the gap, and call synth_begin. */
struct synth {
	struct itrace_options options;
	struct synth_events events;
	const struct trace *trace;
	struct block_cache *blocks;
	struct buffer out;

	uint64_t gaps[TRACE_FAULT_COUNT];
	unsigned wanted_branches; /* enum branch_flag */
	bool keeps_stacks;
	uint64_t most_instructions, interval; /* between two samples; the second may be 0 */
	ARRAY(struct traced_thread *) threads;
	struct map thread_by_tid;
	struct known_functions functions;
};

void synth_begin(struct synth *synth);

/* Takes steps until one is later than `until`, or `out` has had enough. Returns the next. */
const struct step *synth_take(struct synth *synth, struct ring_state *state,
			      const struct step *step, const struct step *end, uint64_t until);

enum { SYNTH_BATCH_SIZE = 32 << 10 };

void synth_free(struct synth *synth);
