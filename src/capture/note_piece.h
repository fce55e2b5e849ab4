/* What the BPF program that notes system calls' memory and the recorder agree on. */
#pragma once

#include "syscalls/call.h"

#include <linux/types.h>

enum note_kind {
	NOTE_NOTHING,
	NOTE_TEXT,
	NOTE_TEXTS, /* a list of pointers, and what they point to */
	NOTE_BYTES,
	NOTE_SIZED_BY_NEXT, /* argument */
	NOTE_RESULT, /* bytes that the call writes */
};

struct note_rule {
	__u8 kinds[CALL_ARGUMENTS];
	__u8 sizes[CALL_ARGUMENTS];
	__u8 replaces_memory; /* if it succeeds */
};

struct memory_noter_rules {
	__u64 mark; /* see wanted_tasks.bpf.h */
	__u8 widths_with_rule[USUAL_CALL_NUMBERS]; /* a bit for each */
	struct note_rule by_number[ABI_WIDTH_COUNT][USUAL_CALL_NUMBERS];
};

/* Notes go into the CPU's ring just ahead of the sample that they belong to. */
struct note_piece_header {
	__u64 address;
	__u32 thread; /* as in a tracepoint's common_pid */
	__u16 size;
	__u16 number; /* counts from 0 for each sample */
};
