/* Gathers spans of the thread's memory into a piece. */
#pragma once

#include "capture/bpf/kernel_types.bpf.h"
#include "capture/bpf/stack_piece.h"

enum { PAGE = STACK_PAGE_SIZE, COMPARED_AT_ONCE = 128 };

struct page_words {
	__u64 words[PAGE / 8];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct page_words));
} kept_pages SEC(".maps");

struct output {
	struct stack_piece_header piece; /* as far as it has been gathered */
	__u8 spans[STACK_PIECE_SIZE];
	/* The verifier bounds an offset and a size apart. */
	__u8 never_touched[STACK_PIECE_SIZE + sizeof(struct stack_span_header)];
	/* These outlast a sample. What a full ring has refused, the recorder does not have. */
	__u32 refusals;
	__u64 kept_as[KEPT_PAGES_A_CPU]; /* that count when the page was sent, and its size */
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

static __always_inline int lacks_room(const struct output *output, __u64 size)
{
	return output->piece.size + size + 2 * sizeof(struct stack_span_header) > STACK_PIECE_SIZE;
}

static __always_inline __u64 room_for_span(const struct output *output)
{
	return STACK_PIECE_SIZE - output->piece.size - sizeof(struct stack_span_header);
}

static __always_inline struct stack_span_header *next_span(struct output *output)
{
	return (void *)(output->spans + (gathered_size(output) & ~7ULL));
}

static __always_inline int fill_span(struct stack_span_header *span, __u64 address, __u64 size)
{
	*span = (struct stack_span_header){ .address = address, .size = size };
	return !bpf_probe_read_user(span + 1, at_most(size, STACK_PIECE_SIZE), (void *)address);
}

/* Reads into the next span, which the next read replaces unless it is kept. The verifier goes
 * through a function that is not static only once, and asks for checks of NULL. */
__noinline int read_span(struct output *output, __u64 address, __u64 size)
{
	return output && fill_span(next_span(output), address, size);
}

static __always_inline void keep_span(struct output *output, __u64 size)
{
	output->piece.size += sizeof(struct stack_span_header) + ((size + 7) & ~7ULL);
}

static __always_inline int pages_start_alike(const struct page_words *a, const struct page_words *b,
					     __u64 size)
{
	for (__u64 i = 0; i < PAGE / 8 && i < size / 8; i += COMPARED_AT_ONCE / 8) {
		__u64 difference = 0;

#pragma unroll
		for (int j = 0; j < COMPARED_AT_ONCE / 8; j++)
			difference |= a->words[i + j] ^ b->words[i + j];
		if (difference)
			return 0;
	}
	return 1;
}

/* Adds a span that starts a page, or that says it is as it was kept. The next one is read over an
 * unchanged page, so the compared bytes stay in the CPU's cache. Fails if it cannot be read. */
__noinline int add_page(struct output *output, __u64 address, __u64 size, __u32 first_slot)
{
	if (!output)
		return 0;

	struct stack_span_header *span = next_span(output);
	const struct page_words *page = (void *)(span + 1);
	__u32 slot = (address / PAGE + first_slot) % KEPT_PAGES_A_CPU;
	__u32 key = bpf_get_smp_processor_id() * KEPT_PAGES_A_CPU + slot;
	__u64 identity = (__u64)output->refusals << 32 | size;
	struct page_words *kept = bpf_map_lookup_elem(&kept_pages, &key);

	if (!kept || !fill_span(span, address, size))
		return 0;
	span->slot = slot;
	if (output->kept_as[slot] == identity && pages_start_alike(page, kept, size)) {
		span->kind = SPAN_AS_KEPT;
		size = 0;
	} else {
		span->kind = SPAN_TO_KEEP;
		output->kept_as[slot] = identity;
		bpf_probe_read_kernel(kept, at_most(size, PAGE), page);
	}
	keep_span(output, size);
	return 1;
}
