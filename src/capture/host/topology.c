#include "capture/host/topology.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/host/folder_names.h"

enum { MOST_CACHES = 16 };

static char *path_for(struct arena *arena, int cpu, const char *folder, const char *name)
{
	return arena_format(arena, "%s/devices/system/cpu/cpu%d/%s/%s", sysfs_root(), cpu, folder,
			    name);
}

static int read_number(int cpu, const char *folder, const char *name)
{
	struct arena arena = { 0 };
	long number = file_read_number(path_for(&arena, cpu, folder, name), -1);

	arena_free(&arena);
	return (int)number;
}

int topology_id(int cpu, const char *name)
{
	return read_number(cpu, "topology", name);
}

int topology_node(int cpu)
{
	struct arena arena = { 0 };
	struct name_list names = { 0 };
	uint64_t node;
	int found = -1;

	folder_names(&arena, path_for(&arena, cpu, ".", ""), "node*", &names);
	array_for_each (name, &names)
		if (text_to_u64(*name + strlen("node"), &node))
			found = (int)node;
	array_free(&names);
	arena_free(&arena);
	return found;
}

int topology_cache(int cpu, int *level)
{
	struct arena arena = { 0 };
	int best = 0, id = -1;

	for (int index = 0; index < MOST_CACHES; index++) {
		const char *folder = arena_format(&arena, "cache/index%d", index);
		int found = read_number(cpu, folder, "level");

		if (found > best && found <= *level) {
			best = found;
			id = read_number(cpu, folder, "id");
		}
	}
	arena_free(&arena);
	*level = best;
	return id;
}

/* A list is taken from the first CPU that is in it. */
static void add_siblings(struct recording *recording, int cpu, const char *name,
			 struct text_list *lists)
{
	struct arena arena = { 0 };
	struct buffer text = { 0 };

	if (file_read(path_for(&arena, cpu, "topology", name), &text) &&
	    strtol(buffer_text(&text), NULL, 10) == cpu) {
		text.count = strcspn(buffer_text(&text), "\n");
		array_push(lists, recording_keep_text(recording, buffer_text(&text)));
	}
	array_free(&text);
	arena_free(&arena);
}

static bool is_new(const struct cpu_topology *topology, struct cpu_place place)
{
	array_for_each (known, &topology->by_cpu)
		if (known->socket == place.socket && known->die == place.die)
			return false;
	return true;
}

void topology_describe(struct recording *recording)
{
	struct cpu_topology *topology = &recording->topology;

	for (int cpu = 0; cpu < (int)recording->cpus_available; cpu++) {
		const struct cpu_place place = { topology_id(cpu, "core_id"),
						 topology_id(cpu, "die_id"),
						 topology_id(cpu, "physical_package_id") };

		add_siblings(recording, cpu, "thread_siblings_list", &topology->cores);
		if (is_new(topology, place)) {
			add_siblings(recording, cpu, "core_siblings_list", &topology->sockets);
			add_siblings(recording, cpu,
				     place.die < 0 ? "core_siblings_list" : "die_cpus_list",
				     &topology->dies);
		}
		array_push(&topology->by_cpu, place);
	}
}
