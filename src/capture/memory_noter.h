/* Sets up the BPF program that reads what system calls' arguments point to, and gathers what it
 * writes to one ring. */
#pragma once

#include "capture/kernel_program.h"
#include "perfdata/sample.h"
#include "syscalls/call_table.h"

/* For `mark`, see wanted_tasks.bpf.h. */
struct kernel_program *memory_noter_load(struct call_table *calls, uint64_t mark, int cpu_limit,
					 struct error *error);

const char *memory_noter_entry_point(enum call_half half);

/* All zeroes is an empty one. */
struct note_assembly {
	struct buffer notes; /* as in memory_notes.h */
	uint32_t thread;
};

/* `raw` is the body of a BPF output record, after its id. */
void note_assembly_add(struct note_assembly *assembly, struct cursor raw);

/* Whether it holds notes for this sample of a system call. */
bool note_assembly_is_for(const struct note_assembly *assembly, const struct sample *sample);
