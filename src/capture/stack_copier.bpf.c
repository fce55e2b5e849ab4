/* Runs in the kernel at each sample, and copies the thread's user stack from sp to its top. */
#include "capture/stack_piece.h"
#include "capture/wanted_tasks.bpf.h"

#include <linux/errno.h>

/* The kernel lets only programs with a GPL-compatible licence read user memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum {
	PAGE = STACK_PAGE_SIZE,
	ALWAYS_CHANGING = 2 * PAGE, /* above sp, comparing would be a waste */
	SLOTS_BETWEEN_THREADS = 97,
	WORDS_COMPARED_AT_ONCE = 16,
	MAIN_STACK_REACH = 96 << 20, /* the kernel maps nothing else this close to the main stack */
	SURELY_OWN_STACK = 256 << 10,
	ARM_SP = 13,
};

enum { MAIN_WORKSPACE, UPROBE_WORKSPACE };

struct page_words {
	__u64 words[PAGE / 8];
};

struct progress {
	__u64 sp, end;
	__u64 address; /* of what comes next */
	__u64 kept_from, kept_until;
	__u64 by_pages_until;
	__u32 slot_shift; /* so that threads seldom take each other's slots */
	__u32 unchanged_pages; /* since the last piece */
	__u32 pieces_sent;
	__u32 program_is_gone;
};

struct workspace {
	__u64 users;
	struct progress progress; /* on the stack, the verifier would take long to follow it */
	struct stack_piece_header header;
	struct page_words pages[STACK_PIECE_SIZE / PAGE];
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
	/* glibc keeps a thread's id, which the kernel clears when it exits, on top of its stack. */
	__u64 to_thread_id = (__u64)BPF_CORE_READ(task, clear_child_tid) - sp;
	__u64 end = 0;

	if (to_arguments < MAIN_STACK_REACH)
		return to_arguments + sizeof(__u64);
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

struct copy {
	void *event;
	struct workspace *space;
};

static __always_inline __u32 next_slot(const struct progress *at)
{
	return (at->address / PAGE + at->slot_shift) % KEPT_PAGES_A_CPU;
}

static __always_inline long send(struct copy *copy, __u64 size, int is_kept)
{
	struct progress *at = &copy->space->progress;
	struct stack_piece_header *header = &copy->space->header;

	*header = (struct stack_piece_header){ .sp = at->sp,
					       .address = at->address,
					       .size = size,
					       .number = at->pieces_sent++,
					       .slot = next_slot(at),
					       .unchanged_pages = at->unchanged_pages,
					       .is_kept = is_kept,
					       .program_is_gone = at->program_is_gone };
	at->unchanged_pages = 0;
	return bpf_perf_event_output(copy->event, &rings, BPF_F_CURRENT_CPU, header,
				     sizeof *header + size);
}

/* Large frames have pages that were never touched. */
static __always_inline long skip(struct copy *copy, __u64 size)
{
	struct progress *at = &copy->space->progress;

	if (at->unchanged_pages && send(copy, 0, 0))
		return LOOP_STOP;
	at->address += size;
	return LOOP_GO_ON;
}

/* It is not static, so that the verifier goes through it only once. */
__noinline int pages_are_equal(const struct page_words *a, const struct page_words *b)
{
	if (!a || !b)
		return 0;
	for (int i = 0; i < PAGE / 8; i += WORDS_COMPARED_AT_ONCE) {
		__u64 difference = 0;

#pragma unroll
		for (int j = i; j < i + WORDS_COMPARED_AT_ONCE; j++)
			difference |= a->words[j] ^ b->words[j];
		if (difference)
			return 0;
	}
	return 1;
}

static __always_inline long copy_if_changed(struct copy *copy)
{
	struct progress *at = &copy->space->progress;
	__u32 key = bpf_get_smp_processor_id() * KEPT_PAGES_A_CPU + next_slot(at);
	struct page_words *kept = bpf_map_lookup_elem(&kept_pages, &key);
	struct page_words *page = copy->space->pages;

	if (!kept || bpf_probe_read_user(page, PAGE, (void *)at->address))
		return skip(copy, PAGE);
	if (pages_are_equal(page, kept))
		at->unchanged_pages++;
	else if (send(copy, PAGE, 1) == 0) /* only what the recorder will have may be kept */
		bpf_probe_read_kernel(kept, PAGE, page);
	else
		return LOOP_STOP;
	at->address += PAGE;
	return LOOP_GO_ON;
}

static __always_inline long copy_up_to(struct copy *copy, __u64 end)
{
	struct progress *at = &copy->space->progress;
	__u64 address = at->address;
	int by_pages = address < at->by_pages_until;
	__u64 size = lower(end - address, by_pages ? PAGE - address % PAGE : STACK_PIECE_SIZE);

	barrier_var(size); /* or the compiler drops the check that the verifier needs */
	if (size == 0 || size > STACK_PIECE_SIZE)
		return LOOP_STOP;
	if (bpf_probe_read_user(copy->space->pages, size, (void *)address)) {
		if (by_pages)
			return skip(copy, size);
		at->by_pages_until = address + size;
		return LOOP_GO_ON;
	}
	if (send(copy, size, 0))
		return LOOP_STOP;
	at->address += size;
	return LOOP_GO_ON;
}

static long copy_piece(__u32 turn, struct copy *copy)
{
	struct progress *at = &copy->space->progress;

	(void)turn;
	if (at->kept_from <= at->address && at->address < at->kept_until)
		return copy_if_changed(copy);
	return copy_up_to(copy, at->address < at->kept_from ? at->kept_from : at->end);
}

/* The outermost whole pages, and no more of them than have a slot each. */
static __always_inline void choose_kept_pages(struct progress *at)
{
	__u64 from = (at->sp + ALWAYS_CHANGING + PAGE - 1) / PAGE * PAGE;

	if (at->end - at->sp <= STACK_PIECE_SIZE)
		return;
	at->kept_until = at->end / PAGE * PAGE;
	at->kept_from =
		at->kept_until - lower(at->kept_until - from, (__u64)KEPT_PAGES_A_CPU * PAGE);
	at->slot_shift = (__u32)bpf_get_current_pid_tgid() * SLOTS_BETWEEN_THREADS;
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

		*at = (struct progress){ .sp = sp, .end = sp + size, .address = sp };
		at->program_is_gone = !task->mm->start_stack; /* a new program has none at first */
		if (workspace == MAIN_WORKSPACE) /* which guards the slots too */
			choose_kept_pages(at);
		bpf_loop(2 * (limits.most_bytes / PAGE + 2), copy_piece, &copy, 0);
		if (!at->pieces_sent || at->unchanged_pages)
			send(&copy, 0, 0);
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
