#include "capture/host/nodes.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/host/folder_names.h"
#include "perfdata/features.h"
#include "perfdata/numa.h"

enum { MOST_BLOCKS = 1 << 24 };

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void add_cpus(struct buffer *out, struct arena *arena, const char *folder, uint32_t id)
{
	const char *sizes = file_read_text(arena, folder, "meminfo");
	char *cpus = file_read_text(arena, folder, "cpulist");

	cpus[strcspn(cpus, "\n")] = '\0';
	numa_node_encode(out, &(struct numa_node){ id, number_after(sizes, "MemTotal:"),
						   number_after(sizes, "MemFree:"), cpus });
}

static void add_blocks(struct buffer *out, struct arena *arena, const char *folder, uint32_t id)
{
	struct name_list names = { 0 };
	ARRAY(uint64_t) words = { 0 };
	uint64_t block, bits = 1;

	array_grow_zeroed(&words, 1);
	folder_names(arena, folder, "memory[0-9]*", &names);
	array_for_each (name, &names)
		if (text_to_u64(*name + strlen("memory"), &block) && block < MOST_BLOCKS) {
			array_grow_zeroed(&words, (size_t)block / 64 + 1);
			words.items[block / 64] |= UINT64_C(1) << block % 64;
			bits = block < bits ? bits : block + 1;
		}
	buffer_add_words(out, (uint64_t[]){ id, bits, bits }, 3);
	buffer_add_words(out, words.items, words.count);
	array_free(&words);
	array_free(&names);
}

void nodes_describe(struct recording *recording)
{
	struct arena arena = { 0 };
	struct name_list names = { 0 };
	struct buffer cpus = { 0 }, memory = { 0 };
	const char *system = arena_format(&arena, "%s/devices/system", sysfs_root());
	const uint64_t block_size =
		recording_has_field(recording, PERF_SAMPLE_PHYS_ADDR)
			? strtoull(file_read_text(&arena, system, "memory/block_size_bytes"), NULL,
				   16)
			: 0;

	folder_names(&arena, arena_format(&arena, "%s/node", system), "node[0-9]*", &names);
	buffer_add_u32(&cpus, (uint32_t)names.count);
	buffer_add_words(&memory, (uint64_t[]){ MEMORY_TOPOLOGY_VERSION, block_size, names.count },
			 3);
	array_for_each (name, &names) {
		const char *folder = arena_format(&arena, "%s/node/%s", system, *name);
		const uint32_t id = (uint32_t)number_after(*name, "node");

		add_cpus(&cpus, &arena, folder, id);
		if (block_size)
			add_blocks(&memory, &arena, folder, id);
	}
	if (names.count)
		feature_decode_and_keep(recording, FEATURE_NUMA_TOPOLOGY,
					cursor_over(cpus.items, cpus.count, false));
	if (names.count && block_size)
		feature_decode_and_keep(recording, FEATURE_MEMORY_TOPOLOGY,
					cursor_over(memory.items, memory.count, false));
	array_free(&cpus);
	array_free(&memory);
	array_free(&names);
	arena_free(&arena);
}
