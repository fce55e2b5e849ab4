/* What the BPF program and the recorder agree on. */
#pragma once

#include "syscalls/call.h"

#include <linux/types.h>

/* Small enough that the buffer it passes through stays in the CPU's cache. */
enum { STACK_PIECE_SIZE = 16 * 1024 };

/* A uprobe's program can be interrupted by the others, so it has a buffer of its own. */
enum { WORKSPACES_A_CPU = 2 };

/* A stack's outer pages seldom change. For each CPU, the program and the recorder both keep the
 * pages last sent, in slots that start as zeroes. A page that equals its slot is not sent again. */
enum { STACK_PAGE_SIZE = 4096, KEPT_PAGES_A_CPU = 256 };

/* A stack goes into the CPU's ring in pieces, just ahead of the sample that it belongs to. If none
 * of it can be read, there is one empty piece. */
struct stack_piece_header {
	__u64 sp;
	__u64 address; /* what no piece covers could not be read */
	__u32 size;
	__u32 number; /* counts from 0 in each stack */
	__u16 slot; /* of the page at `address` */
	__u16 unchanged_pages; /* just below `address`, as in the slots just below `slot` */
	__u16 is_kept; /* the piece is one page, which now fills its slot */
	__u16 program_is_gone; /* execve has taken its memory, but has not yet said so */
};

struct stack_copier_limits {
	__u32 most_bytes;
	__u32 most_bytes_without_top;
	__u64 mark; /* see wanted_tasks.bpf.h */
	__u8 skips_call[USUAL_CALL_NUMBERS];
};
