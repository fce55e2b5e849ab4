#include "capture/events/memory_events.h"

#include "capture/host/pmu.h"

#include <inttypes.h>

enum { USUAL_LEAST_CYCLES = 30 };

static bool has_event(struct arena *arena, const struct pmu_description *pmu, const char *name)
{
	return pmu_find_alias(arena, pmu, name, &(struct pmu_alias){ 0 });
}

static const char *name_loads(struct arena *arena, const struct pmu_description *pmu,
			      uint64_t least_cycles)
{
	const char *name = pmu->name;

	/* PowerPC's have no such limit. */
	if (!pmu_find_format(arena, pmu, "ldlat", &(struct pmu_format){ 0 }))
		return arena_format(arena, "%s/mem-loads/", name);

	const char *loads = arena_format(arena, "%s/mem-loads,ldlat=%" PRIu64 "/", name,
					 least_cycles ? least_cycles : USUAL_LEAST_CYCLES);

	/* Some of Intel's cores need a second event to lead them. */
	return has_event(arena, pmu, "mem-loads-aux")
		       ? arena_format(arena, "{%s/mem-loads-aux/,%s}:P", name, loads)
		       : arena_format(arena, "%sP", loads);
}

void memory_events_find(struct arena *arena, enum memory_event wanted, uint64_t least_cycles,
			struct text_list *names)
{
	static const char *const of_cores[] = { "cpu", "cpu_core", "cpu_atom" };
	struct pmu_list pmus = { 0 };

	for (size_t i = 0; i < COUNT_OF(of_cores); i++)
		pmu_find(arena, of_cores[i], &pmus);
	array_for_each (pmu, &pmus) {
		const bool is_intels =
			pmu_find_format(arena, pmu, "ldlat", &(struct pmu_format){ 0 });

		if ((wanted & MEMORY_LOADS) && has_event(arena, pmu, "mem-loads"))
			array_push(names, name_loads(arena, pmu, least_cycles));
		if ((wanted & MEMORY_STORES) && has_event(arena, pmu, "mem-stores"))
			array_push(names, arena_format(arena, "%s/mem-stores/%s", pmu->name,
						       is_intels ? "P" : ""));
	}
	/* AMD's samples every kind of instruction, and has nothing that chooses. */
	pmus.count = 0;
	pmu_find(arena, "ibs_op", &pmus);
	if (pmus.count && wanted == MEMORY_BOTH)
		array_push(names, least_cycles ? arena_format(arena, "ibs_op/ldlat=%" PRIu64 "/",
							      least_cycles)
					       : "ibs_op//");
	array_free(&pmus);
}
