/* The recorded machine's nodes, with the CPUs and the memory of each. */
#pragma once

#include "perfdata/recording.h"

enum { NO_NODE = -1, MOST_NODES = 1024, MEMORY_TOPOLOGY_VERSION = 1 };

struct numa_node {
	uint32_t id;
	uint64_t total_kb, free_kb;
	const char *cpus; /* such as 0-3,8. It is not safe to print. */
};

/* FEATURE_NUMA_TOPOLOGY is a count, and then that many of these. */
struct numa_node numa_node_decode(struct cursor *section);
void numa_node_encode(struct buffer *out, const struct numa_node *node);

/* Both give NO_NODE if the recording does not say. */
int numa_node_of_cpu(const struct recording *recording, uint32_t cpu);
int numa_node_of_memory(const struct recording *recording, uint64_t physical_address);
