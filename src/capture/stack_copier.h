/* Sets up the BPF program that copies whole stacks. */
#pragma once

#include "capture/event_list.h"
#include "capture/kernel_program.h"
#include "syscalls/call_table.h"

/* Of a stack whose top cannot be told, such as a coroutine's, no more than this is copied. */
enum { MOST_BYTES_WITHOUT_TOP = 1024 * 1024 };

struct stack_copier_settings {
	int cpu_limit;
	uint32_t most_bytes;
	const struct event_terms *const *events; /* those that it will serve */
	size_t event_count;
	uint64_t mark; /* see wanted_tasks.bpf.h */
	struct call_table *calls; /* those whose entries get stacks; NULL for all */
};

struct kernel_program *stack_copier_load(const struct stack_copier_settings *settings,
					 struct error *error);

const char *stack_copier_entry_point(const struct event_terms *event);
