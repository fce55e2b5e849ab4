/* On a tracepoint or uprobe, a program runs for every task. It knows those that are recorded by a
 * mark in the `sig_data` of one of their events. The kernel copies that field to inherited events,
 * and otherwise uses it only with `sigtrap`. A mark of 0 stands for all tasks. */
#pragma once

#include "capture/bpf/kernel_types.bpf.h"

enum { MOST_EVENTS_SEARCHED = 64 };

/* The newest events come first. Nothing here depends on ids, which namespaces change. */
static __always_inline int is_wanted(struct task_struct *task, __u64 mark)
{
	struct task_struct___before_6_2 *old = (void *)task;

	if (!mark)
		return 1;

	struct perf_event_context *context = bpf_core_field_exists(old->perf_event_ctxp[1])
						     ? BPF_CORE_READ(old, perf_event_ctxp[1])
						     : BPF_CORE_READ(task, perf_event_ctxp);
	struct list_head *head = &context->event_list, *entry = head;

	for (int i = 0; context && i < MOST_EVENTS_SEARCHED; i++) {
		entry = BPF_CORE_READ(entry, next);
		if (!entry || entry == head)
			break;

		struct perf_event *event =
			(void *)((char *)entry - (__u64) & ((struct perf_event *)0)->event_entry);

		if (BPF_CORE_READ(event, attr.sig_data) == mark)
			return 1;
	}
	return 0;
}
