/* What the BPF program and the recorder agree on. */
#pragma once

#include <linux/types.h>

/* Small enough that the buffer it passes through stays in the CPU's cache. */
enum { STACK_PIECE_SIZE = 16 * 1024 };

/* A stack goes into the CPU's ring in pieces, just ahead of the sample that it belongs to. */
struct stack_piece_header {
	__u64 address; /* what no piece covers could not be read */
	__u32 size;
	__u32 number; /* counts from 0 in each stack */
};

struct stack_copier_limits {
	__u32 most_bytes;
	__u32 most_bytes_without_top;
};
