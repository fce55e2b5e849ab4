#include "perfdata/numa.h"

#include "base/text.h"
#include "perfdata/features.h"

struct numa_node numa_node_decode(struct cursor *section)
{
	struct numa_node node = { .id = cursor_u32(section) };

	node.total_kb = cursor_u64(section);
	node.free_kb = cursor_u64(section);
	node.cpus = feature_next_string(section);
	return node;
}

void numa_node_encode(struct buffer *out, const struct numa_node *node)
{
	buffer_add_u32(out, node->id);
	buffer_add_u64(out, node->total_kb);
	buffer_add_u64(out, node->free_kb);
	feature_encode_string(out, node->cpus);
}

static bool lists(const char *cpus, uint32_t cpu)
{
	char *copy = copy_string(cpus), *rest = copy;
	bool is_listed = false;
	uint64_t first, last;

	for (char *item; !is_listed && (item = text_next_item(&rest, ","));)
		is_listed = text_to_range(item, &first, &last) && first <= cpu && cpu <= last;
	free(copy);
	return is_listed;
}

int numa_node_of_cpu(const struct recording *recording, uint32_t cpu)
{
	struct cursor nodes = recording_feature_bytes(recording, FEATURE_NUMA_TOPOLOGY);

	for (size_t left = size_min(cursor_u32(&nodes), MOST_NODES); left && nodes.left; left--) {
		const struct numa_node node = numa_node_decode(&nodes);

		if (node.id < MOST_NODES && lists(node.cpus, cpu))
			return (int)node.id;
	}
	return NO_NODE;
}

/* After its version, the size of a block and a count, each node has a bit for each block. */
int numa_node_of_memory(const struct recording *recording, uint64_t physical_address)
{
	struct cursor nodes = recording_feature_bytes(recording, FEATURE_MEMORY_TOPOLOGY);
	const uint64_t version = cursor_u64(&nodes), block_size = cursor_u64(&nodes);

	if (version != MEMORY_TOPOLOGY_VERSION || !block_size || cursor_u64(&nodes) > MOST_NODES)
		return NO_NODE;
	for (size_t i = 0; i < MOST_NODES && nodes.left; i++) {
		const uint64_t id = cursor_u64(&nodes), block = physical_address / block_size;

		cursor_u64(&nodes); /* the number of bits, which comes twice */

		const uint64_t bits = cursor_u64(&nodes);
		struct cursor words =
			cursor_split(&nodes, bits / 64 + (bits % 64 != 0), sizeof bits);

		cursor_split(&words, block / 64, sizeof bits);
		if (id < MOST_NODES && cursor_u64(&words) >> block % 64 & 1)
			return (int)id;
	}
	return NO_NODE;
}
