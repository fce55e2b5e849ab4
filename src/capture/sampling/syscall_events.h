/* The two tracepoints through which system calls are recorded. */
#pragma once

#include "capture/sampling/sampling.h"

/* Adds both, limited to the calls that `calls` needs, and tells `sampling` of them. `calls` must
 * outlast that. */
bool syscall_events_add(struct event_list *list, struct sampling *sampling,
			struct syscall_table *calls, struct error *error);

/* Whether the CPU's own record of calls can give system calls stacks of that depth. */
bool syscall_events_have_lbr(uint64_t depth);
