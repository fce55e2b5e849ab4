/* For `trace record -C`. A call may end on another CPU than it began on, so all CPUs are recorded,
 * and this chooses what is stored. */
#pragma once

#include "capture/events/event_list.h"
#include "perfdata/sample.h"

/* Set `chosen` and `events`, and leave the rest as zeroes. */
struct syscall_cpus {
	const struct id_list *chosen; /* empty to take all */
	const struct event_list *events;

	struct map is_in_stored_call; /* by thread */
};

/* What happens on those CPUs, and the exits of the calls that began there. */
bool syscall_cpus_take(struct syscall_cpus *cpus, const struct sample *sample);
