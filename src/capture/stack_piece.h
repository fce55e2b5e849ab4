/* What the BPF program and the recorder agree on. */
#pragma once

#include <linux/types.h>

enum { STACK_PIECE_SIZE = 56 * 1024 }; /* a record holds under 64 KiB */

/* A stack goes into the CPU's ring in pieces, just ahead of the sample that it belongs to. */
struct stack_piece_header {
	__u64 stack_pointer;
	__u32 offset; /* of this piece from there; what no piece covers could not be read */
	__u16 size;
	__u16 number; /* counts from 0 in each stack */
};

struct stack_copier_limits {
	__u32 most_bytes;
	__u32 most_bytes_without_top;
};
