/* Chooses the bytes of a stack that its frames need.
 *
 * A small or dense stack with a known top is copied whole. Of any other, the innermost bytes are
 * copied and searched for a return address that has a hint. From there the hints lead from frame to
 * frame, and only the saved registers of each are copied. At an address without a hint, the search
 * starts again.
 *
 *      sp                                                                              root
 *      |==== copied, and searched ====|   |=|      |=|         large frame          |=|  |=|
 *                    ^ first hint
 *
 * What is found may be left over from an earlier call. So for a while past it the frames are
 * copied whole, by when such a chain has broken or joined the true one. */
#pragma once

#include "capture/bpf/hints.bpf.h"
#include "capture/bpf/stack_output.bpf.h"

enum {
	SEARCHED_AT_ONCE = 32, /* words */
	COPIED_AT_ONCE = 4 << 10,
	COPIED_PAST_FIND = 64 << 10,
	COPIED_OF_KNOWN_LEAF = 256,
	SEARCHED_PAST_OPAQUE = 16 << 10,
	SEARCHED_PAST_ROOT = 1 << 10,
	STEPS_TO_TRUST = 3,
	MOST_STEPS = 8448, /* a little more than the frames that a record holds */
	ALWAYS_CHANGING = 2 * PAGE, /* above sp, comparing would be a waste */
	LARGEST_UNKEPT_STACK = 4 * PAGE,
	SLOTS_BETWEEN_THREADS = 97,
	MOST_SEARCHED_WORDS = 8192,
};

enum walk_state { WALK_DONE, WALK_SEARCHING, WALK_STEPPING };

struct stack_bounds {
	__u64 low, high;
};

enum { OWN_STACK, GOROUTINE_STACK, OTHER_STACK /* Go's g0, or a forked thread's */, KNOWN_STACKS };

/* It is kept in a map. On the stack, the verifier would take long to follow it. */
struct walk {
	struct stack_bounds stacks[KNOWN_STACKS];
	__u64 tid_address;
	__u64 word_size;
	__u64 dense_limit;

	__u32 state;
	__u64 key; /* of the frame to leave */
	__u64 sp, fp, link;
	__u64 top; /* of the stack that sp is on; 0 if it is not known */
	__u64 searched_to, search_limit;
	__u64 copied_from, copied_to, wanted_to;
	__u64 dense_until, by_pages_until;
	__u64 kept_from; /* 0 unless pages are compared with those that were sent before */
	__u32 first_slot;
	__u32 steps_since_find;

	__s64 bytes_left, steps_left, searches_left;
	__u32 has_met_root, has_met_opaque, has_met_own_top;
	struct output output;
};

static __always_inline const struct frame_hint *find_hint(const struct walk_hints *all, __u64 key)
{
	const struct frame_hint *set = all->frames[hint_slot(key, FRAME_HINT_BITS)];

	return set[0].key == key ? &set[0] : set[1].key == key ? &set[1] : NULL;
}

static __always_inline int is_on(const struct stack_bounds *stack, __u64 sp)
{
	return sp - stack->low < stack->high - stack->low;
}

/* Has the bytes from `from` to `to` copied before the walk goes on. */
static __always_inline void want(struct walk *walk, __u64 from, __u64 to)
{
	if (from - walk->copied_from > walk->copied_to - walk->copied_from)
		walk->copied_from = walk->copied_to = from;
	walk->wanted_to = walk->top ? lower(to, walk->top) : to;
}

/* Goes on at `sp` with no frame known, and copies from `below` that. */
__noinline int start_search(struct walk *walk, __u64 sp, __u64 below)
{
	if (!walk)
		return 0;

	const struct stack_bounds *stacks = walk->stacks;

	walk->top = is_on(&stacks[GOROUTINE_STACK], sp) ? stacks[GOROUTINE_STACK].high
		    : is_on(&stacks[OWN_STACK], sp)	? stacks[OWN_STACK].high
		    : is_on(&stacks[OTHER_STACK], sp)	? stacks[OTHER_STACK].high
							: 0;
	walk->sp = walk->searched_to = sp;
	walk->search_limit = walk->top ? walk->top : ~0ULL;
	if (walk->top - sp < walk->dense_limit &&
	    (__s64)(walk->top - sp + below) < walk->bytes_left) {
		want(walk, sp - below, walk->top);
		walk->state = WALK_DONE;
		walk->has_met_root = 1;
		walk->has_met_own_top |= walk->top == stacks[OWN_STACK].high;
	} else {
		want(walk, sp - below, sp + COPIED_AT_ONCE);
		walk->state = WALK_SEARCHING;
		walk->output.piece.report.has_walked = 1;
	}
	return 0;
}

/* Large frames have pages that were never touched, and cannot be read. Where no top is known, such
 * a page is taken for the end of the stack. */
__noinline int copy_more(struct walk *walk)
{
	if (!walk)
		return 0;

	__u64 address = walk->copied_to, page_end = (address | (PAGE - 1)) + 1;
	int is_kept = walk->kept_from && address >= walk->kept_from;
	int by_pages = is_kept || address < walk->by_pages_until;
	__u64 size =
		lower((walk->kept_from > address ? walk->kept_from : walk->wanted_to) - address,
		      by_pages ? page_end - address : room_for_span(&walk->output));

	if (is_kept ? add_page(&walk->output, address, size, walk->first_slot)
		    : read_span(&walk->output, address, size)) {
		if (!is_kept)
			keep_span(&walk->output, size);
	} else if (!by_pages && address + size > page_end) {
		walk->by_pages_until = address + size;
		return 0;
	} else if (!walk->top && address + size > walk->sp) {
		walk->wanted_to = walk->search_limit = address;
		return 0;
	}
	walk->copied_to += size;
	walk->bytes_left -= size;
	walk->output.piece.report.copied_size += size;
	if (walk->copied_to == walk->by_pages_until)
		walk->by_pages_until = 0;
	return 0;
}

static __always_inline __u64 word_at(const struct walk *walk, const void *words, __u64 index)
{
	return walk->word_size == sizeof(__u64) ? ((const __u64 *)words)[index]
						: ((const __u32 *)words)[index];
}

/* The index of the next span's first word that has a hint, which becomes the key; or else `count`.
 */
__noinline __u32 find_known_word(struct walk *walk, __u64 count)
{
	const struct walk_hints *all = all_hints();

	if (!walk || !all)
		return count;

	const struct stack_span_header *span = next_span(&walk->output);
	__u64 space = walk->output.piece.report.space;

	for (__u32 i = 0; i < SEARCHED_AT_ONCE && i < count; i++) {
		__u64 key = return_address_key(space, word_at(walk, span + 1, i));

		if (find_hint(all, key)) {
			walk->key = key;
			return i;
		}
	}
	return count;
}

/* The return address in `slot` is known, but not the frame that saved it. If that has saved its
 * caller's fp at all, it is probably just below. */
static __always_inline void take_find(struct walk *walk, __u64 slot)
{
	__u64 below = 0;

	bpf_probe_read_user(&below, at_most(walk->word_size, sizeof below),
			    (void *)(slot - walk->word_size));
	if (walk->fp - walk->sp < slot - walk->sp ||
	    (below - slot < SMALL_STACK && walk->fp - slot >= SMALL_STACK))
		walk->fp = below;
	walk->sp = walk->searched_to = slot + walk->word_size;
	walk->steps_since_find = 0;
	walk->state = WALK_STEPPING;
	walk->dense_until = slot + COPIED_PAST_FIND;
}

__noinline int search_more(struct walk *walk)
{
	if (!walk)
		return 0;

	__u64 address = walk->searched_to, word_size = walk->word_size;
	__u64 size = lower(SEARCHED_AT_ONCE * word_size, PAGE - address % PAGE);

	walk->output.piece.report.lacked_hints |= address - walk->sp > COPIED_AT_ONCE;
	if (address >= walk->search_limit || walk->searches_left <= 0) {
		/* All that can be done without hints. */
		want(walk, walk->copied_to, lower(walk->search_limit, address + walk->bytes_left));
		walk->has_met_own_top |= walk->wanted_to == walk->stacks[OWN_STACK].high;
		walk->state = WALK_DONE;
	} else if (lower(address + size, walk->search_limit) > walk->copied_to) {
		want(walk, address, address + COPIED_AT_ONCE);
	} else if (!read_span(&walk->output, address, size)) {
		walk->searched_to = (address | (PAGE - 1)) + 1;
	} else {
		__u64 count = size / word_size, found = find_known_word(walk, count);

		walk->searched_to = address + size;
		walk->searches_left -= found;
		if (found < count)
			take_find(walk, address + found * word_size);
	}
	return 0;
}

/* If a find leads nowhere at once, it was no frame. */
static __always_inline void lose_track(struct walk *walk)
{
	walk->output.piece.report.lacked_hints = 1;
	if (walk->steps_since_find < STEPS_TO_TRUST &&
	    walk->sp - walk->searched_to < COPIED_PAST_FIND)
		walk->state = WALK_SEARCHING;
	else
		start_search(walk, walk->sp, 0);
}

/* One that is met right after a find may be left over too, and then the true frames come soon. */
static __always_inline void meet_root(struct walk *walk)
{
	int is_in_doubt =
		walk->steps_since_find < STEPS_TO_TRUST && (walk->top || !walk->has_met_root);

	walk->has_met_root = 1;
	walk->state = is_in_doubt ? WALK_SEARCHING : WALK_DONE;
	if (!walk->top)
		walk->search_limit = walk->searched_to + SEARCHED_PAST_ROOT;
}

/* Returns where the words are, or NULL. */
static __always_inline const void *take_words(struct walk *walk, __u64 address, __u64 size)
{
	const struct stack_span_header *span = next_span(&walk->output);

	if (!read_span(&walk->output, address, size))
		return NULL;
	if (address < walk->copied_from || address + size > walk->copied_to)
		keep_span(&walk->output, size);
	return span + 1;
}

static __always_inline int leave_frame(struct walk *walk, const struct frame_hint *hint)
{
	__u64 base = hint->kind == HINT_FROM_FP ? walk->fp : walk->sp, pc = walk->link;
	const void *words;

	if (hint->base_is_loaded) {
		if (!(words = take_words(walk, base + hint->base_offset, walk->word_size)))
			return 0;
		base = word_at(walk, words, 0);
	}

	__u8 return_word = hint->return_word, fp_word = hint->fp_word, sp_word = hint->sp_word;

	words = take_words(walk, base + hint->saved_offset,
			   lower(hint->word_count, HINT_MOST_WORDS) * walk->word_size);
	if (!words)
		return 0;
	if (return_word < HINT_MOST_WORDS)
		pc = word_at(walk, words, return_word);
	if (fp_word < HINT_MOST_WORDS)
		walk->fp = word_at(walk, words, fp_word);
	walk->sp =
		sp_word < HINT_MOST_WORDS ? word_at(walk, words, sp_word) : base + hint->cfa_offset;
	walk->key = return_address_key(walk->output.piece.report.space, pc);
	walk->steps_since_find++;
	if (!pc && walk->steps_since_find > 1) /* as some fibers start */
		meet_root(walk);
	return 1;
}

__noinline int step(struct walk *walk, __u64 below_sp)
{
	const struct walk_hints *all = all_hints();

	if (!walk || !all)
		return 0;

	const struct frame_hint *hint = find_hint(all, walk->key);

	walk->steps_left--;
	if (hint && hint->kind == HINT_ROOT) {
		meet_root(walk);
	} else if (hint && hint->kind == HINT_OPAQUE) {
		walk->has_met_opaque = 1;
		start_search(walk, walk->sp, 0);
		walk->search_limit = lower(walk->search_limit, walk->sp + SEARCHED_PAST_OPAQUE);
	} else if (!hint || !leave_frame(walk, hint)) {
		lose_track(walk);
	} else if (hint->is_signal_frame) {
		start_search(walk, walk->sp, below_sp);
	} else if (walk->sp < walk->dense_until && walk->sp - walk->copied_to < COPIED_PAST_FIND) {
		want(walk, walk->copied_to, walk->sp + COPIED_AT_ONCE);
	}
	return 0;
}

/* Of a stack that is copied whole and has no other parts, so that no slot is used twice. */
static __always_inline void choose_kept_pages(struct walk *walk, __u32 thread)
{
	if (walk->state != WALK_DONE || walk->wanted_to - walk->sp <= LARGEST_UNKEPT_STACK ||
	    walk->output.piece.report.knows_go)
		return;
	walk->kept_from = (walk->sp + ALWAYS_CHANGING) & -(__u64)PAGE;
	walk->wanted_to = (walk->wanted_to + COMPARED_AT_ONCE - 1) & -(__u64)COMPARED_AT_ONCE;
	walk->first_slot = thread * SLOTS_BETWEEN_THREADS;
}

/* Only a leaf that a search would be slow to get out of has a hint. */
static __always_inline void start_at_leaf(struct walk *walk, const struct walk_hints *all,
					  __u64 below_sp)
{
	const struct walk_report *report = &walk->output.piece.report;

	start_search(walk, report->sp, below_sp);
	walk->key = interrupted_key(report->space, report->pc);
	if (walk->state == WALK_SEARCHING && find_hint(all, walk->key)) {
		walk->wanted_to = report->sp + COPIED_OF_KNOWN_LEAF;
		walk->steps_since_find = STEPS_TO_TRUST;
		walk->state = WALK_STEPPING;
	}
}
