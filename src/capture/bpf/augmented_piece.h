/* What augmenter.bpf.c and the recorder agree on. */
#pragma once

#include "syscalls/syscall.h"

#include <linux/types.h>

enum copy_kind {
	COPY_NOTHING,
	COPY_TEXT,
	COPY_TEXTS, /* a list of pointers, and what they point to */
	COPY_BYTES,
	COPY_SIZED_BY_NEXT, /* argument */
	COPY_RESULT, /* bytes that the call writes */
};

struct copy_rule {
	__u8 kinds[SYSCALL_ARGUMENTS];
	__u8 sizes[SYSCALL_ARGUMENTS];
	__u8 replaces_memory; /* if it succeeds */
};

struct augmenter_rules {
	__u64 mark; /* see wanted_tasks.bpf.h */
	__u8 widths_with_rule[USUAL_SYSCALL_NUMBERS]; /* a bit for each */
	struct copy_rule by_number[ABI_WIDTH_COUNT][USUAL_SYSCALL_NUMBERS];
};

/* Copies go into the CPU's ring just ahead of the sample that they belong to. */
struct augmented_piece_header {
	__u64 address;
	__u32 thread; /* as in a tracepoint's common_pid */
	__u16 size;
	__u16 number; /* counts from 0 for each sample */
};
