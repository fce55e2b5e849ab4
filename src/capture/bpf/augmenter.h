/* Sets up the BPF program that reads what system calls' arguments point to, and gathers what it
 * writes to one ring. */
#pragma once

#include "capture/bpf/kernel_program.h"
#include "perfdata/sample.h"
#include "syscalls/syscall_table.h"

/* For `mark`, see wanted_tasks.bpf.h. */
struct kernel_program *augmenter_load(struct syscall_table *calls, uint64_t mark, int cpu_limit,
				      struct error *error);

const char *augmenter_entry_point(enum syscall_half half);

/* All zeroes is an empty one. */
struct augmented_assembly {
	struct buffer args; /* as in augmented_args.h */
	uint32_t thread;
};

/* `raw` is the body of a BPF output record, after its id. */
void augmented_assembly_add(struct augmented_assembly *assembly, struct cursor raw);

/* Whether it holds copies for this sample of a system call. */
bool augmented_assembly_is_for(const struct augmented_assembly *assembly,
			       const struct sample *sample);
