#include "itrace/bts_decoder.h"

enum { LONGEST_STRAIGHT_CODE = 64 * 1024 };

/* Runs on to the instruction at `from`, and returns the block that it ends, if it is a branch. */
static const struct block *run_to(struct path *path, uint64_t from, enum trace_fault *fault)
{
	*fault = TRACE_MISMATCH;
	while (from - path->ip < LONGEST_STRAIGHT_CODE) {
		const struct block *block = path_block(path);
		int count = block_count_before(block, from);

		if (count >= 0) {
			*fault = 0;
			path_run_to(path, from, (unsigned)count);
			return count + 1 == block->count && block->flags ? block : NULL;
		}
		*fault = block->size ? TRACE_MISMATCH : TRACE_NO_CODE;
		if (!block->size || block->end >= ENDS_DIRECT)
			break;
		path_run_to(path, path->ip + block->size, block->count);
	}
	return NULL;
}

/* Whether the code runs on to that address without a taken branch, but for a last system call. */
static bool leads_to(struct path *path, uint64_t to)
{
	for (uint64_t ip = path->ip; to - ip < LONGEST_STRAIGHT_CODE;) {
		const struct block *block =
			block_at(path->blocks, path->context.space, ip, path->is_32_bit);

		if (block_count_before(block, to) >= 0)
			return true;
		ip += block->size;
		if (!block->size || block->end >= ENDS_DIRECT)
			return ip == to && (block->flags & IS_SYSTEM);
	}
	return false;
}

/* In a trace of user space alone, the way into the kernel is mostly left out. */
static void come_from_kernel(struct path *path, uint64_t to)
{
	for (bool goes_on = path->ip && leads_to(path, to); goes_on && path->ip != to;) {
		const struct block *block = path_block(path);
		int count = block_count_before(block, to);

		path_run_to(path, count < 0 ? path->ip + block->size : to,
			    count < 0 ? block->count : (unsigned)count);
	}
	if (path->ip != to)
		path_add(path, (struct step){ .kind = STEP_BRANCH,
					      .to = to,
					      .flags = IS_BRANCH | IS_TRACE_BEGIN });
	path->ip = to;
}

static void add_branch(struct path *path, uint64_t from, uint64_t to)
{
	const uint64_t kernel = path->trace->sideband->kernel_start;
	struct step step = { .kind = STEP_BRANCH, .from = from, .to = to, .flags = IS_BRANCH };
	enum trace_fault fault = 0;
	const struct block *block = NULL;

	if (from >= kernel && path->trace->is_of_user_space) {
		if (to < kernel)
			come_from_kernel(path, to);
		return;
	}
	if (path->ip)
		block = run_to(path, from, &fault);
	if (fault == TRACE_MISMATCH)
		path_add_note(path, STEP_GAP, 0, fault);
	if (fault || !path->ip) {
		path_add_note(path, STEP_SYNC, 0, path->ip = from);
		block = run_to(path, from, &fault);
	}

	bool is_interrupt = !fault && (!block || (from < kernel && to >= kernel &&
						  !(block->flags & (IS_SYSTEM | IS_INTERRUPT))));

	if (is_interrupt) {
		step.flags |= IS_CALL | IS_ASYNC | IS_INTERRUPT;
	} else if (block) {
		path->instructions++;
		step.flags = block->flags;
		step.size = block->last_size;
		step.is_direct = block->end <= ENDS_DIRECT;
	}
	if (to >= kernel && path->trace->is_of_user_space)
		step.flags |= IS_TRACE_END;
	path_add(path, step);
	/* The branch itself is known, but not whether it was a call. */
	if (fault)
		path_add_note(path, STEP_GAP, 0, TRACE_NO_CODE);
	path->ip = fault || (step.flags & IS_TRACE_END) ? 0 : to;
}

void bts_decode(struct path *path)
{
	struct cursor entries =
		cursor_over(path->bytes.items, path->bytes.count, HOST_IS_BIG_ENDIAN);

	if (path->ip >= path->trace->sideband->kernel_start && path->trace->is_of_user_space)
		path->ip = 0;
	if (path->ip)
		path_add_note(path, STEP_SYNC, 0, path->ip);
	while (entries.left) {
		uint64_t from = cursor_u64(&entries), to = cursor_u64(&entries);

		cursor_u64(&entries);
		if (from || to)
			add_branch(path, from, to);
	}
	if (path->instructions)
		path_add(path, (struct step){ .kind = STEP_RUN, .to = path->ip });
	path->has_ended = true;
}
