/* Sets up the BPF program that copies stacks. */
#pragma once

#include "base/walk_hints.h"
#include "capture/bpf/kernel_program.h"
#include "capture/events/event_list.h"
#include "syscalls/syscall_table.h"

/* The most that one sample copies without hints, unless the user has asked for more. */
enum { USUAL_MOST_BYTES = LARGEST_DENSE_STACK + 4096 };

struct served_event {
	const struct event_terms *terms;
	uint64_t frequency; /* 0 if it has a period, so that every sample counts */
	bool is_precise, stores_period;
};

struct stack_copier_settings {
	int cpu_limit;
	uint32_t most_bytes, ring_size;
	bool copies_all; /* of those bytes, and needs no hints */
	bool serves_wakers;
	const struct served_event *events;
	size_t event_count;
	uint64_t mark; /* see wanted_tasks.bpf.h */
	struct syscall_table *calls; /* those whose entries get stacks; NULL for all */
};

struct kernel_program *stack_copier_load(const struct stack_copier_settings *settings,
					 struct error *error);

const char *stack_copier_entry_point(struct served_event event);

/* Call it before the scheduler's program is started. */
bool stack_copier_start_for_wakers(struct kernel_program *copier);

/* Whether the program counts its backlogs, to skip stacks by them. */
bool stack_copier_skips_stacks(const struct stack_copier_settings *settings);

/* The table that the program reads, for as long as it lasts; or NULL. */
struct walk_hints *stack_copier_hints(struct kernel_program *copier);

/* Whether reading user memory in an interrupt can hang a kernel with that LINUX_VERSION_CODE. */
bool stack_copier_can_deadlock(uint32_t version);
