/* Which CPUs share a core, a cache, a die, a socket or memory, as sysfs says. */
#pragma once

#include "perfdata/recording.h"

/* Each gives -1 if it is not known. `name` is that of a file in the CPU's topology folder. */
int topology_id(int cpu, const char *name);
int topology_node(int cpu);

/* The highest cache of that CPU that is not above `*level`, which it sets to that one's. */
int topology_cache(int cpu, int *level);

void topology_describe(struct recording *recording);
