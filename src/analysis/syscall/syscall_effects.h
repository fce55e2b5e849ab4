/* What system calls do to a process's descriptors. */
#pragma once

#include "analysis/syscall/descriptors.h"
#include "analysis/syscall/traced_syscall.h"

/* A descriptor is gone from the entry, since another thread may get its number before the exit. */
void syscall_effects_at_entry(struct descriptors *descriptors, const struct traced_syscall *traced);
void syscall_effects_at_exit(struct descriptors *descriptors, const struct traced_syscall *traced);
