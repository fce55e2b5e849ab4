/* Gathers spans of the thread's memory into a piece, and counts what that costs. */
#pragma once

#include "capture/kernel_types.bpf.h"
#include "capture/stack_piece.h"

enum { PAGE = 4096 };

/* In nanoseconds, as measured on a server. They only decide how often a costly stack is sampled. */
enum { COST_OF_READ = 50, COST_OF_KIB = 128, COST_OF_FAULT = 1500, COST_OF_LOOKUP = 15 };

struct output {
	__u64 cost;
	struct stack_piece_header piece; /* as far as it has been gathered */
	__u8 spans[STACK_PIECE_SIZE];
	/* The verifier bounds an offset and a size apart. */
	__u8 never_touched[STACK_PIECE_SIZE + sizeof(struct stack_span_header)];
};

static __always_inline __u64 lower(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __always_inline __u64 higher(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

/* For a value that the verifier must know to be within its limit. */
static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	barrier_var(value); /* or the compiler drops a check that it can prove needless */
	return lower(value, limit);
}

static __always_inline __u64 gathered_size(const struct output *output)
{
	return at_most(output->piece.size, STACK_PIECE_SIZE);
}

/* Every step of a walk has room for a page. */
static __always_inline int is_nearly_full(const struct output *output)
{
	return output->piece.size + PAGE + 2 * sizeof(struct stack_span_header) > STACK_PIECE_SIZE;
}

static __always_inline __u64 room_for_span(const struct output *output)
{
	return STACK_PIECE_SIZE - output->piece.size - sizeof(struct stack_span_header);
}

static __always_inline struct stack_span_header *next_span(struct output *output)
{
	return (void *)(output->spans + (gathered_size(output) & ~7ULL));
}

/* Reads into the next span, which the next read replaces unless it is kept. The verifier goes through
 * a function that is not static only once, and asks for checks of NULL. */
__noinline int read_span(struct output *output, __u64 address, __u64 size)
{
	if (!output)
		return 0;

	struct stack_span_header *span = next_span(output);

	*span = (struct stack_span_header){ address, size };
	if (bpf_probe_read_user(span + 1, at_most(size, STACK_PIECE_SIZE), (void *)address)) {
		output->cost += COST_OF_FAULT;
		return 0;
	}
	output->cost += COST_OF_READ + size * COST_OF_KIB / 1024;
	return 1;
}

static __always_inline void keep_span(struct output *output, __u64 size)
{
	output->piece.size += sizeof(struct stack_span_header) + ((size + 7) & ~7ULL);
}
