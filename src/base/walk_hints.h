/* The table through which the recorder tells BPF which bytes of a stack matter.
 *
 * BPF follows the hints only to choose what it copies. The recorder then unwinds that copy with the
 * true rules. So a hint that is stale, torn or another address's can cut a stack, but never give it
 * a wrong frame, and nothing here needs a lock or has to be taken back. */
#pragma once

#include "base/go_thread.h"
#include "base/runtime_hints.h"

enum frame_hint_kind {
	HINT_FROM_SP,
	HINT_FROM_FP,
	HINT_ROOT,
	HINT_OPAQUE, /* the caller, if there is one, is close by or on the thread's own stack */
};

enum { HINT_MOST_WORDS = 40, HINT_NO_WORD = 0xff };

/* How to leave one frame. Offsets are from a base, which is sp or fp, or a word that one of those
 * leads to.
 *
 *      base + cfa_offset   -> +------------------+
 *                             |  return address  |   words[return_word]
 *                             |  caller's fp     |   words[fp_word]
 *                             |  other registers |
 *      base + saved_offset -> +------------------+
 *                             |  not copied      | */
struct frame_hint {
	__u64 key;
	__s32 cfa_offset, saved_offset;
	__s32 base_offset; /* of the word that is the base, if that is loaded */
	__u8 kind, base_is_loaded;
	__u8 is_signal_frame;
	__u8 word_count;
	__u8 return_word; /* HINT_NO_WORD if it is in the link register */
	__u8 fp_word, sp_word; /* HINT_NO_WORD if they are not saved */
	__u8 unused[5];
};

/* Only for a process that needs one. */
struct process_hint {
	__u64 space;
	struct go_layout go;
	__u32 outer_size; /* how much to copy from the top of a thread's own stack; 0 for the usual
			   */
	__u32 dense_limit; /* stacks of this size or more are walked, even if their top is known */
};

enum { FRAME_HINT_BITS = 14, FRAME_HINT_WAYS = 2, PROCESS_HINT_BITS = 10 };

/* How far the recorder is behind on one CPU. Both count the same pieces, by their charges. */
struct backlog {
	__u32 sent, taken;
	__u32 dropped; /* hits that were skipped, and have no sample either */
	__u32 unused[13]; /* so each has a line of the cache */
};

enum { BACKLOGS = 1024 };

/* Each set of frames is one line of the CPU's cache, and has its newest first. */
struct walk_hints {
	struct frame_hint frames[1 << FRAME_HINT_BITS][FRAME_HINT_WAYS];
	struct process_hint processes[1 << PROCESS_HINT_BITS];
	struct backlog backlogs[BACKLOGS];
	struct runtime_hints runtimes;
};

/* Copying is several times as quick as walking where frames are small, and needs no hints. So that
 * is what a process gets until it has shown a stack that is neither small nor dense. */
enum { SMALL_STACK = 128 << 10, LARGEST_DENSE_STACK = 1 << 20, LARGEST_DENSE_FRAME = 1024 };

enum { USUAL_OUTER_SIZE = 32 << 10 };

static inline __u64 hint_slot(__u64 key, unsigned bits)
{
	return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* It leaves out the bits that choose Thumb or hold a signature. */
static inline __u64 return_address_key(__u64 space, __u64 address)
{
	return space ^ (address & 0x7ffffffffe);
}

static inline __u64 interrupted_key(__u64 space, __u64 pc)
{
	return ~space ^ pc;
}

/* What BPF says about the copy that it has made. */
struct walk_report {
	__u64 space; /* stands for the process and its program */
	__u64 image; /* see image_key */
	/* As the interrupt found them. A precise event's sample has earlier ones. */
	__u64 pc, sp, fp;
	struct go_thread go;
	__u32 copied_size; /* with what could not be read */
	__u32 missed_ticks; /* since the sample before */
	__u32 late_ticks; /* those of a clock's that never came. The kernel has dropped the rest. */
	__u32 dropped_hits; /* as the backlog had them */
	__u8 vector_granules; /* arm64's VG, which software events cannot have; or 0 */
	__u8 knows_go, has_runtime_hint;
	__u8 has_walked; /* and not only copied all up to a top that it knew */
	__u8 lacked_hints;
	__u8 stride_bits; /* the sample stands for 2 to the power of this many */
	__u8 was_skipped; /* there is no copy, and another sample stands for this one */
	__u8 program_is_gone; /* execve or exit has taken its memory */
};
