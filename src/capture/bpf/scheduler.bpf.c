/* Tells what perf events do not: when a thread is woken and by what, and the registers of one that
 * is waiting already. */
#include "capture/bpf/scheduler_piece.h"
#include "capture/bpf/wanted_tasks.bpf.h"

/* The kernel lets only programs with a GPL-compatible licence read its memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

enum { DEEPEST_NAMESPACE = 8 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pid_namespace {
	struct ns_common {
		unsigned int inum;
	} ns;
};
struct upid {
	int nr;
	struct pid_namespace *ns;
};
struct pid {
	unsigned int level;
	struct upid numbers[1];
};
struct task_struct___scheduler {
	struct task_struct___scheduler *group_leader;
	struct pid *thread_pid;
	unsigned int __state; // NOLINT(bugprone-reserved-identifier): the kernel's name
	unsigned char on_cpu;
};
#pragma clang attribute pop

struct task_iteration {
	struct {
		void *file;
	} * meta;
	struct task_struct *task;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct waiting_thread_piece));
} workspace SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct waking_piece));
} wakings SEC(".maps");

const volatile struct scheduler_settings settings;

/* 0 for a task outside the recorder's namespace. */
static __always_inline int id_of(struct task_struct___scheduler *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u64 deepest = BPF_CORE_READ(pid, level);
	char *first = (char *)pid + bpf_core_field_offset(pid->numbers);

	for (__u64 level = 0; level <= deepest && level < DEEPEST_NAMESPACE; level++) {
		struct upid *number = (void *)(first + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

static __always_inline void read_registers(struct task_struct *task,
					   __u64 registers[SAVED_REGISTER_WORDS])
{
	const __u32 room = SAVED_REGISTER_WORDS * sizeof *registers;

	__builtin_memset(registers, 0, room);
	bpf_probe_read_kernel(registers,
			      bpf_core_type_size(struct pt_regs) < room
				      ? bpf_core_type_size(struct pt_regs)
				      : room,
			      (void *)bpf_task_pt_regs(task));
}

/* Only this one runs where the waker does. Interrupts are off unless a thread wakes itself. */
SEC("raw_tp/sched_waking")
int at_waking(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *woken = (void *)event->args[0], *task = bpf_get_current_task_btf();
	struct task_struct___scheduler *thread = (void *)task;
	__u32 only = 0;
	struct waking_piece *piece = bpf_map_lookup_elem(&wakings, &only);

	if (!piece || woken == task || !is_wanted(woken, settings.mark))
		return 0;

	long size = bpf_get_stack(event, piece->kernel_frames, sizeof piece->kernel_frames, 0);
	__u64 frame_bytes = size > 0 && size <= (long)sizeof piece->kernel_frames ? size : 0;

	piece->woken = (struct wakeup_piece){ bpf_ktime_get_ns(), id_of((void *)woken), 1 };
	piece->pid = id_of(BPF_CORE_READ(thread, group_leader));
	piece->tid = id_of(thread);
	piece->kind = !task->mm || (task->flags & PF_EXITING) ? WAKER_WITHOUT_USER_STACK
		      : is_wanted(task, settings.mark)	      ? WAKER_RECORDED
							      : WAKER_NOT_RECORDED;
	piece->kernel_frame_count = frame_bytes / sizeof(__u64);
	bpf_get_current_comm(piece->comm, sizeof piece->comm);
	read_registers(task, piece->registers);
	if (piece->woken.tid)
		bpf_perf_event_output(event, &rings, BPF_F_CURRENT_CPU, piece,
				      __builtin_offsetof(struct waking_piece, kernel_frames) +
					      frame_bytes);
	return 0;
}

SEC("raw_tp/sched_wakeup")
int at_wakeup(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *task = (void *)event->args[0];

	if (!is_wanted(task, settings.mark))
		return 0;

	struct wakeup_piece piece = { .time = bpf_ktime_get_ns(), .tid = id_of((void *)task) };

	if (piece.tid)
		bpf_perf_event_output(event, &rings, BPF_F_CURRENT_CPU, &piece, sizeof piece);
	return 0;
}

SEC("iter/task")
int list_waiting_threads(struct task_iteration *step)
{
	struct task_struct *task = step->task;
	struct task_struct___scheduler *thread = (void *)task;
	__u32 only = 0;
	struct waiting_thread_piece *piece = bpf_map_lookup_elem(&workspace, &only);

	if (!task || !piece || !task->mm || !is_wanted(task, settings.mark) ||
	    (bpf_core_field_exists(thread->on_cpu) &&
	     BPF_CORE_READ_BITFIELD_PROBED(thread, on_cpu)))
		return 0;

	long size = bpf_get_task_stack(task, piece->kernel_frames, sizeof piece->kernel_frames, 0);

	piece->kernel_frame_count = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	piece->pid = id_of(BPF_CORE_READ(thread, group_leader));
	piece->tid = id_of(thread);
	piece->is_runnable = !BPF_CORE_READ(thread, __state);
	piece->thread_pointer = thread_pointer(task);
	read_registers(task, piece->registers);
	bpf_seq_write(step->meta->file, piece, sizeof *piece);
	return 0;
}
