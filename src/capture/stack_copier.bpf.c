/* Runs in the kernel at each sample, and copies the thread's user stack from sp to its top. */
#include "capture/stack_piece.h"
#include "capture/wanted_tasks.bpf.h"

#include <linux/errno.h>

/* The kernel lets only programs with a GPL-compatible licence read user memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum {
	PAGE = STACK_PAGE_SIZE,
	ALWAYS_CHANGING = 2 * PAGE, /* above sp, comparing would be a waste */
	LARGEST_UNKEPT_STACK = 4 * PAGE,
	SLOTS_BETWEEN_THREADS = 97,
	COMPARED_AT_ONCE = 128,
	MAIN_STACK_REACH = 96 << 20, /* the kernel maps nothing else this close to the main stack */
	SURELY_OWN_STACK = 256 << 10,
	ARM_SP = 13,
};

enum { MAIN_WORKSPACE, UPROBE_WORKSPACE };

struct page_words {
	__u64 words[PAGE / 8];
};

struct progress {
	__u64 address; /* of what comes next */
	__u64 end;
	__u64 kept_from; /* `end` if nothing is kept */
	__u64 by_pages_until;
	__u32 slot_shift; /* so that threads seldom take each other's slots */
};

struct workspace {
	__u64 users;
	struct progress progress; /* on the stack, the verifier would take long to follow it */
	struct stack_piece_header piece; /* as far as it has been gathered */
	__u8 bytes[STACK_PIECE_SIZE];
	__u8 never_touched[STACK_PIECE_SIZE]; /* the verifier bounds an offset and a size apart */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct workspace));
} workspaces SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct page_words));
} kept_pages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} rings SEC(".maps");

const volatile struct stack_copier_limits limits;

static __u64 lower(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __u64 user_sp(struct task_struct *task)
{
	struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
	struct pt_regs___arm64 *arm64 = (void *)registers;

	if (bpf_core_field_exists(arm64->pstate) && (arm64->pstate & ARM64_IN_32_BIT_MODE))
		return (__u32)arm64->regs[ARM_SP];
	return registers->sp;
}

static long note_end(struct task_struct *task, struct vm_area_struct *area, __u64 *end)
{
	(void)task;
	*end = area->vm_end;
	return 0;
}

/* How many bytes above `sp` may be stack. */
static __u64 live_size(struct task_struct *task, __u64 sp)
{
	__u64 to_arguments = task->mm->start_stack - sp;
	__u64 end = 0;

	if (to_arguments < MAIN_STACK_REACH)
		return to_arguments + sizeof(__u64);

	/* glibc keeps a thread's id, which the kernel clears when it exits, on top of its stack. */
	__u64 to_thread_id = (__u64)BPF_CORE_READ(task, clear_child_tid) - sp;

	if (to_thread_id < SURELY_OWN_STACK)
		return to_thread_id;

	/* This costs an interrupt, and fails while the process is changing its mappings. */
	long result = bpf_find_vma(task, sp, note_end, &end, 0);

	if (result == -ENOENT)
		return 0;
	if (to_thread_id < (result ? limits.most_bytes : end - sp))
		return to_thread_id;
	/* A stack that the program allocated, maybe in the middle of its heap. */
	return result ? limits.most_bytes_without_top
		      : lower(end - sp, limits.most_bytes_without_top);
}

/* For a value that the verifier must know to be within its limit. */
static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
	barrier_var(value); /* or the compiler drops a check that it can prove needless */
	return lower(value, limit);
}

static __always_inline __u64 round_down(__u64 value, __u64 unit)
{
	return value / unit * unit;
}

static __always_inline struct page_words *kept_page(const struct stack_piece_header *piece,
						    __u32 index)
{
	__u32 key = bpf_get_smp_processor_id() * KEPT_PAGES_A_CPU +
		    (piece->first_slot + index) % KEPT_PAGES_A_CPU;

	return bpf_map_lookup_elem(&kept_pages, &key);
}

/* Of the piece's bytes up to one of its changed pages. */
static __always_inline __u64 size_before(const struct stack_piece_header *piece, __u64 changed)
{
	return at_most(piece->plain_size + changed * PAGE, STACK_PIECE_SIZE);
}

static __always_inline __u64 gathered_size(const struct stack_piece_header *piece)
{
	return size_before(piece, piece->changed_count);
}

/* The verifier goes through a function that is not static only once. It asks for checks of NULL. */
__noinline int pages_start_alike(const struct page_words *a, const struct page_words *b, __u64 size)
{
	if (!a || !b)
		return 0;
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

/* The next page is read over an unchanged one, so the compared bytes stay in the CPU's cache. */
static __always_inline void gather_kept_page(struct workspace *space)
{
	struct progress *at = &space->progress;
	struct stack_piece_header *piece = &space->piece;
	void *page = space->bytes + gathered_size(piece);
	__u64 address = at->address, size = at_most(at->end - address, PAGE);

	at->address += size;
	if (bpf_probe_read_user(page, size, (void *)address))
		return;
	if (!piece->page_count)
		piece->first_slot = (address / PAGE + at->slot_shift) % KEPT_PAGES_A_CPU;
	if (!pages_start_alike(page, kept_page(piece, piece->page_count), size))
		piece->changed[piece->changed_count++ % MOST_CHANGED_PAGES] = piece->page_count;
	piece->page_count++;
	piece->last_page_size = size;
}

/* Large frames have pages that were never touched, and cannot be read. */
static __always_inline void gather_plain_bytes(struct workspace *space)
{
	struct progress *at = &space->progress;
	__u64 address = at->address, gathered = gathered_size(&space->piece);
	int by_pages = address < at->by_pages_until;
	__u64 size = lower(at->kept_from - address,
			   (by_pages ? PAGE : round_down(STACK_PIECE_SIZE - gathered, PAGE)) -
				   address % PAGE);

	if (bpf_probe_read_user(space->bytes + gathered, at_most(size, STACK_PIECE_SIZE),
				(void *)address) == 0) {
		space->piece.plain_size += size;
		at->address += size;
	} else if (by_pages) {
		at->address += size;
	} else {
		at->by_pages_until = address + size;
	}
}

static __always_inline int has_gathered(const struct stack_piece_header *piece)
{
	return piece->plain_size || piece->page_count;
}

static __always_inline int can_gather_more(const struct workspace *space)
{
	const struct stack_piece_header *piece = &space->piece;
	const struct progress *at = &space->progress;

	return piece->address + piece->plain_size + (__u64)piece->page_count * PAGE ==
		       at->address &&
	       gathered_size(piece) + PAGE <= STACK_PIECE_SIZE;
}

__noinline int keep_changed_pages(const struct workspace *space)
{
	for (int i = 0; space && i < MOST_CHANGED_PAGES && i < space->piece.changed_count; i++) {
		struct page_words *kept = kept_page(&space->piece, space->piece.changed[i]);

		if (kept)
			bpf_probe_read_kernel(kept, PAGE,
					      space->bytes + size_before(&space->piece, i));
	}
	return 0;
}

struct copy {
	void *event;
	struct workspace *space;
};

/* Returns whether the ring had room. Only what the recorder will have may be kept. */
static __always_inline int send(struct copy *copy)
{
	struct stack_piece_header *piece = &copy->space->piece;
	int was_sent = !bpf_perf_event_output(copy->event, &rings, BPF_F_CURRENT_CPU, piece,
					      sizeof *piece + gathered_size(piece));

	if (was_sent && piece->changed_count)
		keep_changed_pages(copy->space);
	piece->number++;
	piece->plain_size = piece->page_count = piece->changed_count = 0;
	return was_sent;
}

static long copy_more(__u32 turn, struct copy *copy)
{
	struct workspace *space = copy->space;
	struct progress *at = &space->progress;

	(void)turn;
	if (has_gathered(&space->piece) && !can_gather_more(space) && !send(copy))
		return LOOP_STOP;
	if (!has_gathered(&space->piece))
		space->piece.address = at->address;
	if (at->address >= at->kept_from)
		gather_kept_page(space);
	else
		gather_plain_bytes(space);
	return at->address == at->end ? LOOP_STOP : LOOP_GO_ON;
}

/* The outermost pages, and no more of them than have a slot each. */
static __always_inline void choose_kept_pages(struct progress *at, __u64 sp, __u32 thread)
{
	if (at->end - sp <= LARGEST_UNKEPT_STACK)
		return;
	at->end = round_down(lower(at->end + COMPARED_AT_ONCE - 1, sp + limits.most_bytes),
			     COMPARED_AT_ONCE);

	__u64 top = round_down(at->end + PAGE - 1, PAGE);
	__u64 from = round_down(sp + ALWAYS_CHANGING, PAGE);

	at->kept_from = top - lower(top - from, (__u64)KEPT_PAGES_A_CPU * PAGE);
	at->slot_shift = thread * SLOTS_BETWEEN_THREADS;
}

/* It always returns 1. With 0, the kernel would drop the sample, and a tracepoint's for everyone.
 */
static __always_inline int copy_stack(void *event, struct task_struct *task, __u32 workspace)
{
	__u32 key = bpf_get_smp_processor_id() * WORKSPACES_A_CPU + workspace;
	struct workspace *space = bpf_map_lookup_elem(&workspaces, &key);
	struct copy copy = { .event = event, .space = space };

	if (!space || !task->mm)
		return 1;
	__sync_fetch_and_add(&space->users, 1);
	/* Another task may have been preempted in a uprobe. */
	if (*(volatile __u64 *)&space->users == 1) {
		struct progress *at = &space->progress;
		__u64 sp = user_sp(task), size = lower(live_size(task, sp), limits.most_bytes);

		*at = (struct progress){ .address = sp, .end = sp + size, .kept_from = sp + size };
		space->piece = (struct stack_piece_header){
			.sp = sp,
			.program_is_gone = !task->mm->start_stack, /* a new one has none at first */
		};
		if (workspace == MAIN_WORKSPACE) /* which guards the slots too */
			choose_kept_pages(at, sp, task->pid);
		if (size)
			bpf_loop(2 * (limits.most_bytes / PAGE + 2), copy_more, &copy, 0);
		if (has_gathered(&space->piece) || !space->piece.number)
			send(&copy);
	}
	__sync_fetch_and_add(&space->users, -1);
	return 1;
}

SEC("perf_event")
int at_overflow(void *event)
{
	return copy_stack(event, bpf_get_current_task_btf(), MAIN_WORKSPACE);
}

SEC("tracepoint")
int at_tracepoint(void *event)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return is_wanted(task, limits.mark) ? copy_stack(event, task, MAIN_WORKSPACE) : 1;
}

SEC("tracepoint")
int at_call_entry(struct trace_event_raw_sys_enter *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 number = event->id;

	if (number < USUAL_CALL_NUMBERS && limits.skips_call[number])
		return 1;
	return is_wanted(task, limits.mark) ? copy_stack(event, task, MAIN_WORKSPACE) : 1;
}

SEC("uprobe")
int at_uprobe(void *event)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return is_wanted(task, limits.mark) ? copy_stack(event, task, UPROBE_WORKSPACE) : 1;
}
