/* The parts of the kernel that plumb's BPF programs read. */
#pragma once

#include "syscalls/syscall.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>

/* libbpf finds these fields in the running kernel, so only their names matter. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
	unsigned long start_code, end_code, start_stack, env_end;
};
struct task_struct {
	struct mm_struct *mm;
	unsigned int flags;
	int pid, tgid;
	__u64 self_exec_id;
	unsigned long nvcsw, nivcsw;
	unsigned long sas_ss_sp, sas_ss_size;
	int *clear_child_tid;
	struct perf_event_context *perf_event_ctxp;
};
struct task_struct___before_6_2 {
	struct perf_event_context *perf_event_ctxp[2]; /* for hardware, and for software */
};
struct thread_info___x86 {
	__u32 status;
};
struct task_struct___x86 {
	struct thread_info___x86 thread_info;
	struct thread_struct___x86 {
		unsigned long fsbase;
	} thread;
};
struct task_struct___arm64 {
	struct thread_struct___arm64 {
		struct {
			unsigned long tp_value;
		} uw;
		unsigned int vl[1]; /* the bytes in a vector: SVE's first */
	} thread;
};
struct list_head {
	struct list_head *next;
};
struct perf_event_context {
	struct list_head event_list;
};
typedef struct {
	long opaque;
} local64_t;
struct perf_event {
	struct list_head event_entry;
	local64_t count;
	struct hw_perf_event {
		__u64 last_period;
		struct hrtimer {
			__s64 _softexpires;
		} hrtimer;
	} hw;
	struct perf_event_attr {
		__u64 sig_data;
	} attr;
};
struct bpf_perf_event_data_kern {
	struct perf_event *event;
};
struct pt_regs {
	unsigned long sp, ip, bp, r14, cs;
};
struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 pc, pstate;
};
struct trace_event_raw_sys_enter {
	long id;
	unsigned long args[SYSCALL_ARGUMENTS];
};
struct trace_event_raw_sys_exit {
	long id, ret;
};
#pragma clang attribute pop

enum { PF_EXITING = 4 };
enum { ARM64_IN_32_BIT_MODE = 0x10, X86_IN_32_BIT_CALL = 0x2, X86_32_BIT_CODE = 0x23 };

/* What the functions that bpf_loop calls return. */
enum { LOOP_GO_ON, LOOP_STOP };

/* 0 if it cannot be read. */
static __always_inline __u64 user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof word, (void *)address);
	return word;
}

static __always_inline __u64 thread_pointer(struct task_struct *task)
{
	struct task_struct___x86 *x86 = (void *)task;
	struct task_struct___arm64 *arm64 = (void *)task;

	if (bpf_core_field_exists(x86->thread.fsbase))
		return x86->thread.fsbase;
	return bpf_core_field_exists(arm64->thread.uw.tp_value) ? arm64->thread.uw.tp_value : 0;
}
