/* Runs in the kernel at each system call, and copies the paths and such that its arguments point
 * to. It cannot wait for a page that the thread has not touched yet. The call itself will touch it,
 * so that is read on exit. */
#include "capture/bpf/augmented_piece.h"
#include "capture/bpf/wanted_tasks.bpf.h"

/* The kernel lets only programs with a GPL-compatible licence read user memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum { MOST_CALLS_WITH_ERRANDS = 4096 };

/* What is to be read of a call. Only what could not be is left for its exit. */
struct errands {
	__u64 number;
	__u64 addresses[SYSCALL_ARGUMENTS];
	__u8 sizes[SYSCALL_ARGUMENTS];
};

struct workspace {
	struct augmented_piece_header header;
	char bytes[LONGEST_COPIED_TEXT];
	struct errands errands;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct workspace));
} workspaces SEC(".maps");

/* A call that never returns leaves its entry behind. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MOST_CALLS_WITH_ERRANDS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct errands));
} errands_by_thread SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} rings SEC(".maps");

const volatile struct augmenter_rules rules;

struct job {
	void *event;
	struct workspace *space;
	const volatile struct copy_rule *rule;
	int has_returned, is_narrow;
	__u32 word_size;
	__u64 list;
};

static __always_inline enum abi_width width_of_call(struct task_struct *task)
{
	struct task_struct___x86 *x86 = (void *)task;
	struct pt_regs___arm64 *arm64 = (void *)bpf_task_pt_regs(task);

	if (bpf_core_field_exists(arm64->pstate))
		return arm64->pstate & ARM64_IN_32_BIT_MODE ? ABI_COMPATIBLE : ABI_NATIVE;
	if (bpf_core_field_exists(x86->thread_info.status))
		return x86->thread_info.status & X86_IN_32_BIT_CALL ? ABI_COMPATIBLE : ABI_NATIVE;
	return ABI_NATIVE;
}

static __always_inline int is_in_64_bit_x86_code(struct task_struct *task)
{
	struct pt_regs *x86 = (void *)bpf_task_pt_regs(task);

	return bpf_core_field_exists(x86->cs) && (__u16)x86->cs != X86_32_BIT_CODE;
}

/* Most calls have no rule, and must cost next to nothing. */
static __always_inline int start_job(struct job *job, void *event, __u64 number)
{
	if (number >= USUAL_SYSCALL_NUMBERS)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	int is_native = width_of_call(task) == ABI_NATIVE;
	int is_narrow = !is_native && is_in_64_bit_x86_code(task);
	int has_rule = rules.widths_with_rule[number] &
		       (is_native ? 1 << ABI_NATIVE : 1 << ABI_COMPATIBLE);
	__u32 only = 0;

	if (!(has_rule || is_narrow) || !is_wanted(task, rules.mark))
		return 0;
	*job = (struct job){ .event = event,
			     .space = bpf_map_lookup_elem(&workspaces, &only),
			     .rule = is_native ? &rules.by_number[ABI_NATIVE][number]
					       : &rules.by_number[ABI_COMPATIBLE][number],
			     .word_size = is_native ? 8 : 4,
			     .is_narrow = is_narrow };
	if (!job->space)
		return 0;
	job->space->header.thread = (__u32)bpf_get_current_pid_tgid();
	job->space->header.number = 0;
	return 1;
}

/* `size` is negative if the bytes could not be read. */
static __always_inline int send(struct job *job, __u64 address, long size)
{
	struct augmented_piece_header *header = &job->space->header;

	barrier_var(size); /* or the compiler drops the check that the verifier needs */
	if (size <= 0 || size > LONGEST_COPIED_TEXT)
		return 0;
	header->address = address;
	header->size = size;
	bpf_perf_event_output(job->event, &rings, BPF_F_CURRENT_CPU, header, sizeof *header + size);
	header->number++;
	return 1;
}

static __always_inline int copy_text(struct job *job, __u64 address, __u32 longest)
{
	return send(job, address,
		    bpf_probe_read_user_str(job->space->bytes, longest, (void *)address));
}

static __always_inline int copy_bytes(struct job *job, __u64 address, __u8 size)
{
	return !bpf_probe_read_user(job->space->bytes, size, (void *)address) &&
	       send(job, address, size);
}

/* Each pointer is a copy of its own, as the list's end is not known ahead. */
static long copy_listed(__u32 index, struct job *job)
{
	__u64 place = job->list + index * job->word_size;

	if (!copy_bytes(job, place, job->word_size))
		return LOOP_STOP;

	__u64 pointer =
		job->word_size == 4 ? *(__u32 *)job->space->bytes : *(__u64 *)job->space->bytes;

	if (!pointer || index == MOST_LISTED_TEXTS)
		return LOOP_STOP;
	copy_text(job, pointer, LONGEST_LISTED_TEXT);
	return LOOP_GO_ON;
}

static long run_errand(__u32 index, struct job *job)
{
	struct errands *errands = &job->space->errands;
	__u64 at = index;
	int is_done = 1;

	barrier_var(at);
	if (at >= SYSCALL_ARGUMENTS)
		return LOOP_STOP;

	__u64 address = errands->addresses[at];
	__u8 kind = address ? job->rule->kinds[at] : COPY_NOTHING;

	if (kind == COPY_TEXT)
		is_done = copy_text(job, address, LONGEST_COPIED_TEXT);
	else if (kind == COPY_RESULT && !job->has_returned)
		is_done = 0;
	else if (kind == COPY_TEXTS)
		job->list = address;
	else if (kind != COPY_NOTHING && errands->sizes[at])
		is_done = copy_bytes(job, address, errands->sizes[at]);
	if (is_done)
		errands->addresses[at] = 0;
	return LOOP_GO_ON;
}

/* Both always return 1. With 0, the kernel would drop the tracepoint's sample for everyone. */
SEC("tracepoint")
int at_syscall_entry(struct trace_event_raw_sys_enter *event)
{
	__u64 number = event->id, left = 0;
	struct job job;

	if (!start_job(&job, event, number))
		return 1;

	struct errands *errands = &job.space->errands;
	__u64 word_mask = job.word_size == 8 ? ~0ULL : ~0U;

	if (job.is_narrow) {
		job.space->bytes[0] = 0;
		send(&job, AUGMENTED_NARROW_CALL, 1);
	}
	errands->number = number;
	/* Some verifiers refuse the pointer into the context that indexing it would make. */
	bpf_core_read(errands->addresses, sizeof errands->addresses, &event->args);
#pragma unroll
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
		errands->addresses[i] &= word_mask;
		errands->sizes[i] = job.rule->sizes[i];
	}
#pragma unroll
	for (int i = 0; i + 1 < SYSCALL_ARGUMENTS; i++)
		if (job.rule->kinds[i] == COPY_SIZED_BY_NEXT &&
		    (__u32)errands->addresses[i + 1] < LONGEST_COPIED_STRUCTURE)
			errands->sizes[i] = errands->addresses[i + 1];
	bpf_loop(SYSCALL_ARGUMENTS, run_errand, &job, 0);
	if (job.list)
		bpf_loop(MOST_LISTED_TEXTS + 1, copy_listed, &job, 0);
#pragma unroll
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		left |= errands->addresses[i];
	if (left)
		bpf_map_update_elem(&errands_by_thread, &job.space->header.thread, errands,
				    BPF_ANY);
	return 1;
}

SEC("tracepoint")
int at_syscall_exit(struct trace_event_raw_sys_exit *event)
{
	__u64 number = event->id;
	struct job job;

	if (!start_job(&job, event, number))
		return 1;

	struct errands *left = bpf_map_lookup_elem(&errands_by_thread, &job.space->header.thread);

	if (left) {
		job.space->errands = *left;
		bpf_map_delete_elem(&errands_by_thread, &job.space->header.thread);
	}
	job.has_returned = 1;
	/* The old memory is gone, but the kernel has put the path above the new environment. */
	if (job.rule->replaces_memory && !event->ret)
		send(&job, AUGMENTED_NEW_PROGRAM,
		     bpf_probe_read_user_str(job.space->bytes, LONGEST_COPIED_TEXT,
					     (void *)bpf_get_current_task_btf()->mm->env_end));
	else if (left && job.space->errands.number == number)
		bpf_loop(SYSCALL_ARGUMENTS, run_errand, &job, 0);
	return 1;
}
