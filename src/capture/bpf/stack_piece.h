/* What the BPF program and the recorder agree on. */
#pragma once

#include "base/walk_hints.h"
#include "syscalls/syscall.h"

/* Sending a piece costs as much as several pages do, so most stacks should fit in one. */
enum { STACK_PIECE_SIZE = 60 * 1024 };

/* A uprobe's program can be interrupted by the others, so it has a buffer of its own. */
enum { WORKSPACES_A_CPU = 2 };

/* A stack goes into the CPU's ring in pieces, just ahead of the sample that it belongs to. After
 * its header, a piece has any number of spans, each a header and bytes padded to 8. Spans come in
 * any order, and may overlap. */
struct stack_piece_header {
	struct walk_report report; /* complete in the last piece */
	__u32 size; /* of the spans */
	__u16 number; /* counts from 0 in each stack */
	__u16 is_last;
};

/* About the room that it takes in the ring, together with its sample. */
static inline __u32 stack_piece_charge(const struct stack_piece_header *piece)
{
	return piece->size + 512;
}

/* A stack's outer pages seldom change. For each CPU, the program and the recorder both keep the
 * pages last sent. A page that equals its slot is not sent again. */
enum { STACK_PAGE_SIZE = 4096, KEPT_PAGES_A_CPU = 256 };

enum span_kind {
	SPAN_PLAIN,
	SPAN_TO_KEEP,
	SPAN_AS_KEPT, /* which has no bytes */
	SPAN_NOTE, /* whose header is also a struct note_header */
};

struct stack_span_header {
	__u64 address;
	__u32 size;
	__u16 kind, slot;
};

struct stack_copier_limits {
	__u32 most_bytes;
	__u32 copies_all; /* of those bytes, and does not walk */
	__u32 below_sp; /* how many bytes are copied there */
	__u32 allowance_ns; /* what a tick's sample may cost on average */
	__u32 cpu_limit;
	__u32 ring_size; /* 0 if no hit's stack may be skipped */
	__u32 owns_probes; /* so nobody else has their samples */
	__u64 mark; /* see wanted_tasks.bpf.h */
	__u8 skips_call[USUAL_SYSCALL_NUMBERS];
};
