#include "itrace/synth.h"

enum { FASTEST_INSTRUCTIONS_A_NS = 16, MOST_FRAMES = 4096 };

struct last_branch {
	uint64_t from, to;
	unsigned flags;
};

struct traced_thread {
	struct thread_stack stack;
	ARRAY(struct last_branch) branches; /* a ring */
	size_t oldest_branch;
};

void synth_begin(struct synth *synth)
{
	const struct itrace_options *options = &synth->options;
	const struct trace *trace = synth->trace;
	const struct tsc_conversion *tsc = &trace->info->tsc;

	synth->wanted_branches = (options->calls ? IS_CALL | IS_ASYNC | IS_TRACE_END : 0) |
				 (options->returns ? IS_RETURN | IS_TRACE_BEGIN : 0);
	if (options->branches && !synth->wanted_branches)
		synth->wanted_branches = IS_BRANCH;
	synth->keeps_stacks = options->stack_depth || options->needs_depths;
	synth->functions.code = synth->blocks->code;
	synth->most_instructions =
		synth->events.instructions || synth->events.cycles ? options->period : UINT64_MAX;
	/* Without times, an instruction stands for a unit of time. */
	if (options->unit == PERIOD_INSTRUCTIONS || synth->most_instructions == UINT64_MAX ||
	    trace->is_timeless || trace->info->type != AUXTRACE_INTEL_PT)
		return;
	synth->interval = options->unit == PERIOD_TICKS
				  ? tsc_to_time(tsc, options->period) - tsc->zero
				  : options->period;
	synth->interval += !synth->interval;
	/* Where times are rare, one sample would else stand for all the code between two. */
	if (__builtin_mul_overflow(synth->interval, FASTEST_INSTRUCTIONS_A_NS,
				   &synth->most_instructions))
		synth->most_instructions = UINT64_MAX;
}

/* Each CPU has an idle thread of its own. */
static struct traced_thread *thread_of(struct synth *synth, int32_t tid, int32_t cpu)
{
	uint32_t index = map_number(&synth->thread_by_tid, (uint32_t)tid,
				    tid > 0 ? 0 : (uint32_t)cpu, synth->threads.count);

	if (index == synth->threads.count)
		array_push(&synth->threads, allocate_zeroed(1, sizeof(struct traced_thread)));
	return synth->threads.items[index];
}

static void add_last_branches(struct synth *synth, const struct traced_thread *thread)
{
	const size_t count = thread->branches.count;

	buffer_add_u64(&synth->out, count);
	buffer_add_u64(&synth->out, UINT64_MAX);
	for (size_t i = count; i--;) {
		const struct last_branch *branch =
			&thread->branches.items[(thread->oldest_branch + i) % count];

		branch_encode(&synth->out,
			      &(struct branch){ branch->from, branch->to,
						.in_transaction = branch->flags & IS_IN_TRANSACTION,
						.aborted = branch->flags & IS_ABORT });
	}
}

struct draft_sample {
	struct event *event;
	uint64_t ip, address, period;
	struct traced traced;
	uint32_t raw_flags;
};

static void add_raw(struct buffer *out, const struct draft_sample *sample)
{
	const bool has_value = sample->event->attr.config != SYNTH_EXSTOP;

	buffer_add_u32(out, (uint32_t)(sizeof(uint32_t) + has_value * sizeof(uint64_t)));
	buffer_add_u32(out, sample->raw_flags);
	if (has_value)
		buffer_add_u64(out, sample->address);
}

static void add_sample(struct synth *synth, const struct ring_state *state,
		       const struct draft_sample *sample)
{
	if (synth->options.skipped) {
		synth->options.skipped--;
		return;
	}

	struct buffer *out = &synth->out;
	const uint64_t fields = sample->event->attr.sample_type;
	const bool is_in_kernel =
		(sample->ip ? sample->ip : sample->address) >= synth->trace->sideband->kernel_start;
	const uint16_t mode = is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	buffer_add(out, &(struct synthesized){ sample->event, state->time, sample->traced },
		   sizeof(struct synthesized));

	const size_t start = record_begin(out, PERF_RECORD_SAMPLE, mode);

	buffer_add_u64(out, *sample->event->ids.items);
	buffer_add_u64(out, sample->ip);
	buffer_add_u32(out, (uint32_t)state->context.pid);
	buffer_add_u32(out, (uint32_t)state->context.tid);
	if (fields & PERF_SAMPLE_TIME)
		buffer_add_u64(out, state->time);
	if (fields & PERF_SAMPLE_ADDR)
		buffer_add_u64(out, sample->address);
	if (fields & PERF_SAMPLE_CPU) {
		buffer_add_u32(out, (uint32_t)state->ring->cpu);
		buffer_add_u32(out, 0);
	}
	buffer_add_u64(out, sample->period);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		const struct stack_request request = { sample->ip,
						       synth->options.stack_depth < MOST_FRAMES
							       ? (size_t)synth->options.stack_depth
							       : MOST_FRAMES,
						       state->context.space };
		enum stop_reason stop =
			thread_stack_encode(&state->thread->stack, request, &synth->functions, out);

		buffer_set_u16(out, start + offsetof(struct perf_event_header, misc),
			       sample_misc_with_stop(mode, stop));
	}
	if (fields & PERF_SAMPLE_RAW)
		add_raw(out, sample);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		add_last_branches(synth, state->thread);
	record_end(out, start);
}

/* Only where cycles were counted up to this very instruction. */
static void tell_cycles(struct ring_state *state, bool is_branch, struct traced *traced)
{
	__typeof__(*state->told) *told = &state->told[is_branch];

	if (state->instructions != state->instructions_at_cycles || state->cycles == told->cycles)
		return;
	traced->instructions = state->instructions - told->instructions;
	traced->cycles = state->cycles - told->cycles;
	told->instructions = state->instructions;
	told->cycles = state->cycles;
}

static void plan_next_sample(const struct synth *synth, struct ring_state *state)
{
	if (synth->interval)
		state->next_sample_time =
			state->time - state->time % synth->interval + synth->interval;
}

/* The latest instruction that has been counted is at `ip`. */
static void sample_instruction(struct synth *synth, struct ring_state *state, uint64_t ip,
			       unsigned flags)
{
	struct draft_sample sample = { synth->events.instructions, ip,
				       .period = state->instructions - state->sampled_instructions,
				       .traced.flags = flags };

	tell_cycles(state, false, &sample.traced);
	if (sample.event)
		add_sample(synth, state, &sample);
	sample.event = synth->events.cycles;
	sample.period = state->cycles - state->sampled_cycles;
	if (sample.event && sample.period)
		add_sample(synth, state, &sample);
	state->sampled_instructions = state->instructions;
	state->sampled_cycles = state->cycles;
	plan_next_sample(synth, state);
}

static inline void count_coming_cycles(struct ring_state *state)
{
	if (!state->coming_cycles)
		return;
	state->cycles += state->coming_cycles;
	state->coming_cycles = 0;
	state->instructions_at_cycles = state->instructions;
}

/* Goes through a run in which a sample is due. */
static void sample_run(struct synth *synth, struct ring_state *state, const struct step *step)
{
	/* Times come at branches, which must not get all the samples. */
	const unsigned timed =
		synth->interval && state->time >= state->next_sample_time
			? (unsigned)(hash_mix(state->instructions) % step->instructions)
			: UINT32_MAX;
	struct block block = { state->ip, .size = 0 };

	for (unsigned i = 0, in_block = 0; i < step->instructions; i++, in_block++) {
		const bool is_last = i + 1 == step->instructions;

		if (in_block == block.count) {
			block = *block_at(synth->blocks, state->context.space,
					  block.address + block.size, step->is_32_bit);
			in_block = 0;
		}
		if (!block.size)
			return;
		state->instructions++;
		if (is_last)
			count_coming_cycles(state);
		if (i == timed ||
		    state->instructions - state->sampled_instructions >= synth->most_instructions)
			sample_instruction(synth, state, block_instruction(&block, in_block),
					   is_last && step->size	 ? step->flags
					   : in_block + 1 == block.count ? block.flags
									 : 0);
	}
}

static inline void run(struct synth *synth, struct ring_state *state, const struct step *step)
{
	const uint64_t since_sample =
		state->instructions + step->instructions - state->sampled_instructions;

	if (step->instructions && (since_sample >= synth->most_instructions ||
				   (synth->interval && state->time >= state->next_sample_time)))
		sample_run(synth, state, step);
	else
		state->instructions += step->instructions;
	count_coming_cycles(state);
}

static void keep_branch(struct traced_thread *thread, const struct step *step, size_t most)
{
	const struct last_branch branch = { step->from, step->to, step->flags };

	if (thread->branches.count < most)
		array_push(&thread->branches, branch);
	else
		thread->branches.items[thread->oldest_branch++ % most] = branch;
}

/* A return may close several calls, and an interrupt that is not traced opens none to be seen. */
static uint32_t depth_of(unsigned flags, size_t before, size_t after)
{
	if (flags & IS_RETURN)
		return (uint32_t)size_min(before, after + 1);
	return (uint32_t)((flags & (IS_CALL | IS_ASYNC)) == IS_ASYNC ? before : after);
}

static inline void take_branch(struct synth *synth, struct ring_state *state,
			       const struct step *step)
{
	struct thread_stack *stack = &state->thread->stack;
	size_t depth = stack->calls.count;

	if (synth->keeps_stacks && (!step->is_direct || (step->flags & IS_CALL)))
		thread_stack_take(stack, step, &synth->functions, state->context.space);
	if (synth->options.last_branches)
		keep_branch(state->thread, step, (size_t)synth->options.last_branches);
	if (step->flags & synth->wanted_branches) {
		struct draft_sample sample = {
			synth->events.branches, step->from, step->to, 1,
			.traced = { step->flags,
				    .depth = depth_of(step->flags, depth, stack->calls.count) }
		};

		tell_cycles(state, true, &sample.traced);
		add_sample(synth, state, &sample);
	}
	state->ip = step->flags & IS_TRACE_END ? 0 : step->to;
}

/* Any thread that ran on the CPU meanwhile has made calls that are not known. */
static void forget_stacks(struct synth *synth, struct ring_state *state)
{
	const struct turns turns =
		sideband_turns_between(synth->trace->sideband, state->ring->cpu,
				       (struct time_span){ state->gap_time, state->time });

	array_for_each (turn, &turns)
		thread_stack_forget(&thread_of(synth, turn->tid, state->ring->cpu)->stack,
				    STOP_TRACE_GAP);
	thread_stack_forget(&state->thread->stack, STOP_TRACE_GAP);
	state->thread->branches.count = state->thread->oldest_branch = 0;
	state->gap_time = state->time;
}

static void take_gap(struct synth *synth, struct ring_state *state, uint64_t ip,
		     enum trace_fault fault)
{
	const struct itrace_options *options = &synth->options;
	const bool has_time =
		!synth->trace->is_timeless && synth->trace->info->type == AUXTRACE_INTEL_PT;

	synth->gaps[fault]++;
	state->is_in_gap = true;
	state->ip = 0;
	forget_stacks(synth, state);
	if (!options->errors || (fault == TRACE_OVERFLOW && options->hides_overflows) ||
	    (fault == TRACE_LOST && options->hides_losses))
		return;
	buffer_add(&synth->out, &(struct synthesized){ .time = state->time },
		   sizeof(struct synthesized));
	auxtrace_error_encode(&synth->out,
			      &(struct auxtrace_error){ fault, state->ring->cpu, state->context.pid,
							state->context.tid, ip,
							.time = has_time ? state->time : 0 });
}

static void take_sync(struct synth *synth, struct ring_state *state, uint64_t ip)
{
	if (state->ip && state->ip != ip)
		take_gap(synth, state, state->ip, TRACE_MISMATCH);
	if (state->is_in_gap)
		forget_stacks(synth, state);
	state->is_in_gap = false;
	if (!state->next_sample_time)
		plan_next_sample(synth, state);
	if (ip && !state->ip && synth->trace->info->type == AUXTRACE_INTEL_PT)
		take_branch(synth, state,
			    &(struct step){ .to = ip, .flags = IS_BRANCH | IS_TRACE_BEGIN });
	state->ip = ip;
}

static void take_context(struct synth *synth, struct ring_state *state, uint64_t time)
{
	const struct trace_ring *ring = state->ring;

	state->context = sideband_context(synth->trace->sideband, ring->cpu, ring->owner, time);
	state->thread = thread_of(synth, state->context.tid, ring->cpu);
	if (state->thread->stack.program != state->context.space->program)
		thread_stack_forget(&state->thread->stack, STOP_UNKNOWN);
	state->thread->stack.program = state->context.space->program;
}

static void take_synthesized(struct synth *synth, struct ring_state *state, const struct step *step)
{
	const struct auxtrace_info *info = synth->trace->info;
	struct draft_sample sample = { synth->events.others[step->flags], step->from, step->to,
				       .period = 1 };

	if (step->flags == SYNTH_CBR) {
		const uint64_t ns = tsc_to_time(&info->tsc, 1000000000) - info->tsc.zero;
		const uint64_t tsc_mhz = ns ? (UINT64_C(1000000000000) + ns / 2) / ns : 0;

		if (step->to == state->clock_ratio)
			return;
		state->clock_ratio = step->to;
		sample.raw_flags =
			(uint32_t)(step->to | (info->nominal_ratio & UINT64_C(0xff)) << 16);
		sample.address =
			info->nominal_ratio
				? (uint32_t)(tsc_mhz / info->nominal_ratio * 1000 * step->to)
				: 0;
	} else if (step->flags == SYNTH_EXSTOP || step->flags == SYNTH_PTWRITE) {
		sample.raw_flags = step->from != 0;
	}
	if (sample.event)
		add_sample(synth, state, &sample);
}

static void take_note(struct synth *synth, struct ring_state *state, const struct step *step)
{
	if (!state->thread || step->kind == STEP_CONTEXT)
		take_context(synth, state, step->time);
	if (step->kind == STEP_GAP && step->to != TRACE_LOST)
		state->gap_time = state->time;
	if (step->kind == STEP_SYNC)
		take_sync(synth, state, step->to);
	else if (step->kind == STEP_CYCLES)
		state->coming_cycles += step->to;
	else if (step->kind == STEP_GAP)
		take_gap(synth, state, step->from, (enum trace_fault)step->to);
	else if (step->kind == STEP_SWITCH)
		thread_stack_forget(&state->thread->stack, STOP_NO_MATCHING_CALL);
	else if (step->kind == STEP_SYNTHESIZED)
		take_synthesized(synth, state, step);
	else if (step->kind == STEP_TRANSACTION && synth->events.transactions)
		add_sample(synth, state,
			   &(struct draft_sample){ synth->events.transactions, step->to,
						   .period = 1, .traced.flags = step->flags });
}

const struct step *synth_take(struct synth *synth, struct ring_state *state,
			      const struct step *step, const struct step *end, uint64_t until)
{
	for (; step < end && step->time <= until && synth->out.count < SYNTH_BATCH_SIZE; step++) {
		if (step->kind == STEP_GAP && step->to == TRACE_LOST)
			state->gap_time = state->time;
		state->time = step->time > state->time ? step->time : state->time;
		if (step->kind > STEP_RUN) {
			take_note(synth, state, step);
			continue;
		}
		run(synth, state, step);
		if (step->kind == STEP_BRANCH)
			take_branch(synth, state, step);
		else
			state->ip = step->to;
	}
	return step;
}

void synth_free(struct synth *synth)
{
	array_for_each (thread, &synth->threads) {
		array_free(&(*thread)->stack.calls);
		array_free(&(*thread)->branches);
		free(*thread);
	}
	array_free(&synth->threads);
	map_free(&synth->thread_by_tid);
	known_functions_free(&synth->functions);
	array_free(&synth->out);
}
