/* What the BPF program and the recorder agree on. */
#pragma once

#include "syscalls/call.h"

#include <linux/types.h>

/* Sending a piece costs as much as several pages do, so most stacks should fit in one. */
enum { STACK_PIECE_SIZE = 32 * 1024 };

/* A uprobe's program can be interrupted by the others, so it has a buffer of its own. */
enum { WORKSPACES_A_CPU = 2 };

/* A stack's outer pages seldom change. For each CPU, the program and the recorder both keep the
 * pages last sent, in slots that start as zeroes. A page that equals its slot is not sent again. */
enum { STACK_PAGE_SIZE = 4096, KEPT_PAGES_A_CPU = 256 };
enum { MOST_CHANGED_PAGES = STACK_PIECE_SIZE / STACK_PAGE_SIZE };

/* A stack goes into the CPU's ring in pieces, just ahead of the sample that it belongs to. If none
 * of it can be read, there is one empty piece. A piece covers some plain bytes, and then some kept
 * pages. After its header come the plain bytes, and those of the pages that changed.
 *
 *      the stack:  address | plain | page 0 | page 1 | page 2 | page 3 |     changed: 0, 3
 *      the piece:   header | plain | page 0 | page 3 |                                        */
struct stack_piece_header {
	__u64 sp;
	__u64 address; /* what no piece covers could not be read */
	__u32 number; /* counts from 0 in each stack */
	__u32 plain_size;
	__u16 page_count, first_slot; /* the pages' slots follow each other, and wrap around */
	__u16 last_page_size; /* the rest of that page is no part of the stack */
	__u16 changed_count;
	__u16 program_is_gone; /* execve has taken its memory, but has not yet said so */
	__u8 changed[MOST_CHANGED_PAGES];
};

struct stack_copier_limits {
	__u32 most_bytes;
	__u32 most_bytes_without_top;
	__u64 mark; /* see wanted_tasks.bpf.h */
	__u8 skips_call[USUAL_CALL_NUMBERS];
};
