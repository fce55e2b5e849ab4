#include "commands/stat/stat_rows.h"

#include "base/text.h"
#include "capture/host/topology.h"

enum { HIGHEST_CACHE = 4 };

static bool choose(struct row_choice *choice, enum stat_rows rows, const char *value,
		   struct error *error)
{
	if (value && choice->rows != STAT_ONE_ROW && choice->rows != rows)
		return fail(error, "an earlier flag asks for other rows; give only one");
	choice->rows = value ? rows : STAT_ONE_ROW;
	return true;
}

#define ROW_SETTER(name, rows)                                                                     \
	static bool name(void *member, const char *value, struct error *error)                     \
	{                                                                                          \
		return choose(member, rows, value, error);                                         \
	}

ROW_SETTER(by_thread, STAT_BY_THREAD)
ROW_SETTER(by_cpu, STAT_BY_CPU)
ROW_SETTER(by_core, STAT_BY_CORE)
ROW_SETTER(by_cluster, STAT_BY_CLUSTER)
ROW_SETTER(by_die, STAT_BY_DIE)
ROW_SETTER(by_socket, STAT_BY_SOCKET)
ROW_SETTER(by_node, STAT_BY_NODE)

static bool by_cache(void *member, const char *value, struct error *error)
{
	struct row_choice *choice = member;
	uint64_t level = HIGHEST_CACHE;

	if (value && (!strchr("Ll", *value) || !*value || !text_to_u64(value + 1, &level) ||
		      !level || level > HIGHEST_CACHE))
		return fail(error, "'%s' is not a level from L1 to L%d", value, HIGHEST_CACHE);
	choice->cache_level = (int)level;
	return choose(choice, STAT_BY_CACHE, "", error);
}

const struct option_spec row_options[] = {
	{ 'A', "no-aggr", VALUE_NONE, NULL, by_cpu, 0, "a row for each CPU" },
	{ 0, "no-merge", VALUE_NONE, NULL, by_cpu, 0, "the same" },
	{ 0, "per-core", VALUE_NONE, NULL, by_core, 0, "a row for each core" },
	{ 0, "per-cache", VALUE_IF_ATTACHED, "LEVEL", by_cache, 0,
	  "for each cache of that level, such as L2 (default: the last)" },
	{ 0, "per-cluster", VALUE_NONE, NULL, by_cluster, 0, "for each cluster of cores" },
	{ 0, "per-die", VALUE_NONE, NULL, by_die, 0, "for each die" },
	{ 0, "per-socket", VALUE_NONE, NULL, by_socket, 0, "for each socket" },
	{ 0, "per-node", VALUE_NONE, NULL, by_node, 0, "for each node of memory" },
	{ 0, "per-thread", VALUE_NONE, NULL, by_thread, 0,
	  "for each thread, also for those that have ended" },
	{ 0 },
};

static const char *label_of(struct row_choice choice, struct recording *recording, int cpu)
{
	struct arena *arena = &recording->arena;
	const struct cpu_place *place = &recording->topology.by_cpu.items[cpu];
	const char *die =
		arena_format(arena, "S%d-D%d", place->socket, place->die < 0 ? 0 : place->die);
	int cache;

	switch (choice.rows) {
	case STAT_BY_NODE:
		return arena_format(arena, "N%d", topology_node(cpu) < 0 ? 0 : topology_node(cpu));
	case STAT_BY_SOCKET:
		return arena_format(arena, "S%d", place->socket);
	case STAT_BY_DIE:
		return die;
	case STAT_BY_CLUSTER:
		return arena_format(arena, "%s-CLS%d", die, topology_id(cpu, "cluster_id"));
	case STAT_BY_CACHE:
		cache = topology_cache(cpu, &choice.cache_level);
		return arena_format(arena, "%s-L%d-ID%d", die, choice.cache_level, cache);
	default:
		return arena_format(arena, "%s-C%d", die, place->core);
	}
}

void stat_rows_label_cpus(struct row_choice choice, struct recording *recording,
			  struct text_list *labels)
{
	for (size_t cpu = 0; cpu < recording->topology.by_cpu.count; cpu++)
		array_push(labels, label_of(choice, recording, (int)cpu));
}
