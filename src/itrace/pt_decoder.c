#include "itrace/pt_decoder.h"

#include "itrace/libipt.h"

#ifdef HAVE_LIBIPT
#include <stdio.h>

enum { RETURN_STACK_SIZE = 64, MOST_BLOCKS_WITHOUT_PACKET = 1 << 16 };

struct pt_flow {
	struct path *path;
	struct pt_query_decoder *queries;
	int status;
	bool has_event; /* that has yet to be reached */
	struct pt_event event;
	bool is_aborting;
	enum trace_fault fault; /* of the latest gap, or 0 */
	bool is_lost; /* it skips packets up to one with an address */
	bool has_run; /* since that gap */
	bool next_is_32_bit; /* after the next branch that has a packet of its own */
	uint64_t tsc;
	unsigned blocks_without_packet;
	uint64_t loop_mark; /* one of those */

	/* A return to just after its call takes only one bit. */
	uint64_t returns[RETURN_STACK_SIZE];
	unsigned return_top, return_count;

	struct pt_packet_decoder *cycles; /* NULL unless they are counted */
	uint64_t offset; /* of the queries, which read ahead */
};

static struct pt_config configure(const struct path *path)
{
	const struct trace *trace = path->trace;
	const struct auxtrace_info *info = trace->info;
	const uint64_t period_bits = info->mtc_period_bits;
	struct pt_config config = {
		.size = sizeof config,
		.begin = path->bytes.items,
		.end = path->bytes.items + path->bytes.count,
		.cpuid_0x15_eax = (uint32_t)info->tsc_per_ctc[1],
		.cpuid_0x15_ebx = (uint32_t)info->tsc_per_ctc[0],
		.mtc_freq =
			period_bits
				? (trace->config & period_bits) >> __builtin_ctzll(period_bits) & 15
				: 0,
		.nom_freq = (uint8_t)info->nominal_ratio,
	};

	// NOLINTNEXTLINE(cert-err34-c): numbers that are too large only name no CPU
	if (trace->cpu_id && sscanf(trace->cpu_id, "GenuineIntel,%hu,%hhu,%hhu", &config.cpu.family,
				    &config.cpu.model, &config.cpu.stepping) == 3) {
		config.cpu.vendor = pcv_intel;
		libipt.pt_cpu_errata(&config.errata, &config.cpu);
	}
	return config;
}

void pt_abandon(struct path *path)
{
	if (!path->flow)
		return;
	libipt.pt_qry_free_decoder(path->flow->queries);
	libipt.pt_pkt_free_decoder(path->flow->cycles);
	free(path->flow);
	path->flow = NULL;
}

static void end(struct path *path)
{
	if (path->instructions)
		path_add(path, (struct step){ .kind = STEP_RUN, .to = path->ip });
	path->has_ended = true;
}

static void lose_path(struct pt_flow *flow, enum trace_fault fault)
{
	if (flow->has_run || fault != flow->fault)
		path_add_note(flow->path, STEP_GAP, 0, fault);
	flow->fault = fault;
	flow->is_lost = true;
	flow->has_run = false;
	flow->path->ip = flow->return_count = 0;
}

static void find_path_at(struct pt_flow *flow, uint64_t ip)
{
	struct path *path = flow->path;

	path->ip = ip;
	path->is_32_bit = flow->next_is_32_bit;
	flow->is_lost = ip && !path_block(path)->size;
	if (flow->is_lost)
		lose_path(flow, TRACE_NO_CODE);
	else
		path_add_note(path, STEP_SYNC, 0, ip);
}

/* A trace may end anywhere, unless another chunk takes over. That is also the next place where
 * packets can be told apart. */
static void stop_at(struct pt_flow *flow, int status)
{
	if (status != -pte_eos || (flow->path->chunk->last_ip && !flow->is_lost))
		lose_path(flow, status == -pte_eos || status == -pte_bad_query ? TRACE_MISMATCH
									       : TRACE_BAD_PACKET);
	if (status != -pte_bad_query)
		end(flow->path);
}

static void take_tsc(struct pt_flow *flow, uint64_t tsc)
{
	struct path *path = flow->path;

	if (tsc != flow->tsc)
		path_set_time(path, chunk_time_of(path->trace, path->chunk, flow->tsc = tsc));
}

/* Cycles come ahead of the packet that they lead up to, which a query has just read if it has
 * moved. */
static void count_cycles(struct pt_flow *flow)
{
	const uint64_t before = flow->offset;
	uint64_t at = 0, cycles = 0;
	struct pt_packet packet;

	libipt.pt_qry_get_offset(flow->queries, &flow->offset);
	while (flow->offset != before && libipt.pt_pkt_get_offset(flow->cycles, &at) >= 0 &&
	       at < before && libipt.pt_pkt_next(flow->cycles, &packet, sizeof packet) >= 0)
		cycles += packet.type == ppt_cyc ? packet.payload.cyc.value : 0;
	if (cycles)
		array_push(&flow->path->steps,
			   (struct step){ flow->path->time, .kind = STEP_CYCLES, .to = cycles });
}

/* Returns whether the query succeeded. */
static inline bool take_answer(struct pt_flow *flow, int status)
{
	uint64_t tsc;

	if (status < 0) {
		stop_at(flow, status);
		return false;
	}
	flow->status = status;
	flow->blocks_without_packet = 0;
	if (!flow->path->trace->is_timeless &&
	    libipt.pt_qry_time(flow->queries, &tsc, NULL, NULL) >= 0)
		take_tsc(flow, tsc);
	if (flow->cycles)
		count_cycles(flow);
	return true;
}

/* Where an event happens, or 0 if it does at once or at a branch. */
static uint64_t address_of(const struct pt_event *event)
{
	switch (event->type) {
	case ptev_async_disabled:
		return event->variant.async_disabled.at;
	case ptev_async_branch:
		return event->variant.async_branch.from;
	case ptev_tsx:
		return event->ip_suppressed || event->status_update ? 0 : event->variant.tsx.ip;
	case ptev_exstop:
		return event->ip_suppressed ? 0 : event->variant.exstop.ip;
	case ptev_mwait:
		return event->ip_suppressed ? 0 : event->variant.mwait.ip;
	default:
		return 0;
	}
}

static void jump(struct pt_flow *flow, unsigned flags, uint64_t to)
{
	struct path *path = flow->path;

	flow->is_aborting = false;
	if (flow->is_lost) {
		find_path_at(flow, flags & IS_TRACE_END ? 0 : to);
		return;
	}
	flow->has_run = true;
	path_add(path,
		 (struct step){ .kind = STEP_BRANCH,
				.from = path->ip,
				.to = to,
				.flags = (uint16_t)(IS_BRANCH | flags | path->lasting_flags) });
	path->ip = flags & IS_TRACE_END ? 0 : to;
	path->is_32_bit = flow->next_is_32_bit;
}

static void take_power_event(struct path *path, const struct pt_event *event)
{
	const __typeof__(event->variant) *is = &event->variant;

	if (event->type == ptev_cbr)
		path_add_note(path, STEP_SYNTHESIZED, SYNTH_CBR, is->cbr.ratio);
	else if (event->type == ptev_exstop)
		path_add_note(path, STEP_SYNTHESIZED, SYNTH_EXSTOP, !event->ip_suppressed);
	else if (event->type == ptev_mwait)
		path_add_note(path, STEP_SYNTHESIZED, SYNTH_MWAIT,
			      (uint64_t)is->mwait.ext << 32 | is->mwait.hints);
	else if (event->type == ptev_pwre)
		path_add_note(path, STEP_SYNTHESIZED, SYNTH_PWRE,
			      (uint64_t)(is->pwre.hw << 7 | is->pwre.sub_state << 8 |
					 is->pwre.state << 12));
	else if (event->type == ptev_pwrx)
		path_add_note(path, STEP_SYNTHESIZED, SYNTH_PWRX,
			      (uint64_t)(is->pwrx.deepest | is->pwrx.last << 4 |
					 is->pwrx.interrupt << 8 | is->pwrx.store << 10 |
					 is->pwrx.autonomous << 11));
}

static void take_transaction(struct pt_flow *flow, const struct pt_event *event)
{
	struct path *path = flow->path;

	flow->is_aborting = event->variant.tsx.aborted;
	path->lasting_flags = event->variant.tsx.speculative ? IS_IN_TRANSACTION : 0;
	/* The packet has its address also in a gap. */
	if (!event->status_update)
		path_add_note(path, STEP_TRANSACTION,
			      path->lasting_flags | (flow->is_aborting ? IS_BRANCH | IS_ABORT : 0),
			      address_of(event));
}

/* The path has reached the event. */
static void take_event(struct pt_flow *flow)
{
	struct path *path = flow->path;
	const struct pt_event *event = &flow->event;
	const bool has_ip = !event->ip_suppressed;

	flow->has_event = false;
	flow->blocks_without_packet = 0;
	if (event->type == ptev_overflow)
		lose_path(flow, TRACE_OVERFLOW);
	if (event->has_tsc && !path->trace->is_timeless)
		take_tsc(flow, event->tsc);
	switch (event->type) {
	case ptev_enabled:
		path->ip = 0;
		jump(flow, IS_TRACE_BEGIN, event->variant.enabled.ip);
		break;
	case ptev_async_disabled:
		jump(flow, IS_TRACE_END | (flow->is_aborting ? IS_ABORT : IS_ASYNC),
		     has_ip ? event->variant.async_disabled.ip : 0);
		break;
	case ptev_async_branch:
		jump(flow, flow->is_aborting ? IS_ABORT : IS_CALL | IS_ASYNC | IS_INTERRUPT,
		     has_ip ? event->variant.async_branch.to : 0);
		break;
	case ptev_overflow:
		path->lasting_flags = 0;
		find_path_at(flow, has_ip ? event->variant.overflow.ip : 0);
		break;
	case ptev_exec_mode:
		flow->next_is_32_bit = event->variant.exec_mode.mode != ptem_64bit;
		if (!path->ip || !has_ip || event->variant.exec_mode.ip == path->ip)
			path->is_32_bit = flow->next_is_32_bit;
		break;
	case ptev_tsx:
		take_transaction(flow, event);
		break;
	case ptev_ptwrite:
		path_add_note(path, STEP_SYNTHESIZED, SYNTH_PTWRITE,
			      event->variant.ptwrite.payload);
		break;
	default:
		take_power_event(path, event);
	}
}

static bool is_due(const struct pt_flow *flow)
{
	const uint64_t address = address_of(&flow->event), ip = flow->path->ip;

	if (flow->event.type == ptev_disabled || flow->event.type == ptev_ptwrite)
		return !ip;
	return !ip || !address || address == ip;
}

/* A filter ends the trace at any branch that leaves its range, and says where that goes. */
static bool ends_trace(const struct pt_flow *flow, const struct block *block, uint64_t target)
{
	const struct pt_event *event = &flow->event;

	if (event->type != ptev_disabled)
		return false;
	return block->end != ENDS_DIRECT ||
	       (!event->ip_suppressed && event->variant.disabled.ip == target);
}

/* Fails if the path cannot go on. */
static inline bool find_target(struct pt_flow *flow, const struct block *block, uint64_t *target)
{
	int taken = 0, status;

	if (block->end == ENDS_WITH_RETURN) {
		const bool is_known = flow->return_count;

		flow->return_count -= is_known;
		*target = flow->returns[(flow->return_top -= is_known) % RETURN_STACK_SIZE];
		status = libipt.pt_qry_cond_branch(flow->queries, &taken);
		if (status != -pte_bad_query && !take_answer(flow, status))
			return false;
		/* The call may have been made in the gap. */
		if (status != -pte_bad_query && !(taken && is_known))
			lose_path(flow, taken && flow->fault ? flow->fault : TRACE_MISMATCH);
		if (status != -pte_bad_query)
			return !flow->is_lost;
	}
	status = libipt.pt_qry_indirect_branch(flow->queries, target);
	if (!take_answer(flow, status))
		return false;
	if (status & pts_ip_suppressed)
		lose_path(flow, TRACE_MISMATCH);
	return !flow->is_lost;
}

static inline void take_branch(struct pt_flow *flow, const struct block *block)
{
	struct path *path = flow->path;
	const uint64_t after = path->ip + block->size;
	struct step step = { .kind = STEP_BRANCH,
			     .from = after - block->last_size,
			     .to = after + (uint64_t)(int64_t)block->displacement,
			     .flags = block->flags | path->lasting_flags,
			     .size = block->last_size,
			     .is_direct = block->end <= ENDS_DIRECT };
	int taken = true;

	step.to = path->is_32_bit ? (uint32_t)step.to : step.to;
	if (flow->has_event && ends_trace(flow, block, step.to)) {
		step.flags |= IS_TRACE_END;
		step.to = flow->event.ip_suppressed ? 0 : flow->event.variant.disabled.ip;
		take_event(flow);
	} else if (block->end != ENDS_DIRECT && flow->has_event) {
		lose_path(flow, TRACE_MISMATCH);
		return;
	} else if (block->end == ENDS_CONDITIONAL
			   ? !take_answer(flow, libipt.pt_qry_cond_branch(flow->queries, &taken))
			   : block->end != ENDS_DIRECT && !find_target(flow, block, &step.to)) {
		return;
	}
	if (!taken) {
		path_run_to(path, after, block->count);
		if (flow->cycles && path->steps.count &&
		    array_last(&path->steps)->kind == STEP_CYCLES)
			path_add(path, (struct step){ .kind = STEP_RUN, .to = after });
		return;
	}
	/* A call of the next instruction only asks for its address. */
	if (block->flags == (IS_BRANCH | IS_CALL) && (block->displacement || !step.is_direct)) {
		flow->returns[flow->return_top++ % RETURN_STACK_SIZE] = after;
		flow->return_count += flow->return_count < RETURN_STACK_SIZE;
	}
	flow->has_run = true;
	path->instructions = (uint16_t)(path->instructions + block->count);
	path_add(path, step);
	path->ip = step.flags & IS_TRACE_END ? 0 : step.to;
	path->is_32_bit = step.is_direct ? path->is_32_bit : flow->next_is_32_bit;
}

/* Fails unless the block has the instruction at `stop`, which is then next. */
static bool run_within(struct path *path, const struct block *block, uint64_t stop)
{
	int count = block_count_before(block, stop);

	if (count >= 0)
		path_run_to(path, stop, (unsigned)count);
	return count >= 0;
}

/* Code that comes back to a block without needing a packet does so for ever. The mark moves on
 * after 1, 2, 4... blocks, so it gets inside any loop. */
static inline bool loops_forever(struct pt_flow *flow)
{
	const unsigned count = flow->blocks_without_packet++;

	if (count && flow->path->ip == flow->loop_mark)
		return true;
	if (!(count & (count + 1)))
		flow->loop_mark = flow->path->ip;
	return count >= MOST_BLOCKS_WITHOUT_PACKET;
}

static inline void follow_block(struct pt_flow *flow)
{
	struct path *path = flow->path;
	const struct block *block = path_block(path);

	if (!block->size) {
		lose_path(flow, TRACE_NO_CODE);
	} else if (loops_forever(flow)) {
		lose_path(flow, TRACE_ENDLESS_LOOP);
	} else if (flow->has_event ? run_within(path, block, address_of(&flow->event))
				   : (flow->status & pts_eos) &&
					     run_within(path, block, path->chunk->last_ip)) {
		return;
	} else if (block->end > ENDS_WITH_PTWRITE) {
		take_branch(flow, block);
	} else if (block->end == ENDS_WITH_PTWRITE && flow->has_event &&
		   flow->event.type == ptev_ptwrite) {
		const uint64_t after = path->ip + block->size;

		path_run_to(path, after - block->last_size, block->count - 1U);
		take_event(flow);
		path_run_to(path, after, 1);
	} else {
		path_run_to(path, path->ip + block->size, block->count);
	}
}

static void start(struct path *path)
{
	const struct pt_config config = configure(path);
	const struct auxtrace_buffer *buffer =
		&path->trace->rings.items[path->chunk->ring].buffers.items[path->chunk->buffer];
	struct pt_flow *flow = path->flow = allocate_zeroed(1, sizeof *flow);
	uint64_t ip;

	flow->path = path;
	flow->queries = allocated(libipt.pt_qry_alloc_decoder(&config));
	flow->status = libipt.pt_qry_sync_set(flow->queries, &ip, 0);
	path_add_note(path, STEP_SYNTHESIZED, SYNTH_PSB, buffer->offset + path->chunk->start);
	path_add_note(path, STEP_SYNC, 0, path->ip);
	if (flow->status == -pte_eos)
		flow->status = pts_eos;
	if (flow->status < 0)
		stop_at(flow, -pte_bad_packet);
	if (path->trace->counts_cycles) {
		flow->cycles = allocated(libipt.pt_pkt_alloc_decoder(&config));
		libipt.pt_pkt_sync_set(flow->cycles, 0);
		libipt.pt_qry_get_offset(flow->queries, &flow->offset);
	}
}

static void fetch_event(struct pt_flow *flow)
{
	int status = libipt.pt_qry_event(flow->queries, &flow->event, sizeof flow->event);

	/* At each PSB, libipt 2.1 repeats whether the trace is on. */
	flow->has_event = status < 0 || !flow->event.status_update ||
			  (flow->event.type != ptev_enabled && flow->event.type != ptev_disabled);
	flow->status = status;
	if (status < 0)
		stop_at(flow, status == -pte_eos ? status : -pte_bad_packet);
	else if (flow->cycles)
		count_cycles(flow);
}

static void skip_packet(struct pt_flow *flow)
{
	int taken, status = libipt.pt_qry_cond_branch(flow->queries, &taken);
	uint64_t target;

	if (status != -pte_bad_query) {
		take_answer(flow, status);
		return;
	}
	status = libipt.pt_qry_indirect_branch(flow->queries, &target);
	if (take_answer(flow, status == -pte_bad_query ? -pte_bad_packet : status) &&
	    !(status & pts_ip_suppressed))
		find_path_at(flow, target);
}

void pt_decode(struct path *path)
{
	if (!path->flow)
		start(path);

	struct pt_flow *flow = path->flow;

	while (!path->has_ended && path->steps.count < MOST_STEPS_AT_ONCE) {
		if (!flow->has_event && (flow->status & pts_event_pending))
			fetch_event(flow);
		else if (flow->has_event && is_due(flow))
			take_event(flow);
		/* Without a later chunk, nothing says how far the code ran after the last packet.
		 */
		else if (!flow->has_event && (flow->status & pts_eos) &&
			 (!path->ip || !path->chunk->last_ip || path->ip == path->chunk->last_ip))
			end(path);
		else if (flow->is_lost)
			skip_packet(flow);
		else if (!path->ip)
			lose_path(flow, TRACE_MISMATCH);
		else
			follow_block(flow);
	}
	if (path->has_ended)
		pt_abandon(path);
}
#else
void pt_decode(struct path *path)
{
	path->has_ended = true;
}

void pt_abandon(struct path *path)
{
	(void)path;
}
#endif
