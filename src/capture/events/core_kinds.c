#include "capture/events/core_kinds.h"

#include "base/text.h"
#include "capture/events/event_open.h"

#include <errno.h>

struct pmu_list core_kinds_list(struct arena *arena)
{
	struct pmu_list pmus = { 0 };
	size_t kinds = 0;

	pmu_find(arena, "*", &pmus);
	array_for_each (pmu, &pmus)
		if (pmu_is_of_cores(arena, pmu))
			pmus.items[kinds++] = *pmu;
	pmus.count = kinds > 1 ? kinds : 0;
	return pmus;
}

/* ARM's PMUs take a kind in a generic event only since Linux 6.6. They list the same events. */
static bool take_arms_own(struct arena *arena, const struct pmu_description *kind,
			  struct event_draft *draft)
{
	static const char *const names[PERF_COUNT_HW_MAX] = {
		"cpu_cycles",  "inst_retired", "l1d_cache",	 "l1d_cache_refill", "br_retired",
		"br_mis_pred", "bus_cycles",   "stall_frontend", "stall_backend",
	};
	const char *name =
		draft->attr.type == PERF_TYPE_HARDWARE ? names[draft->attr.config] : NULL;
	struct pmu_alias alias;
	struct error ignored;

	if (!name || !pmu_find_alias(arena, kind, name, &alias) ||
	    event_refusal_to_count(PERF_TYPE_HARDWARE,
				   (uint64_t)kind->type << PERF_PMU_TYPE_SHIFT) != ENOENT)
		return false;
	draft->attr.type = kind->type;
	draft->attr.config = 0;
	return event_terms_apply(arena, draft, kind, name, &ignored);
}

void core_kinds_narrow(struct arena *arena, const struct pmu_description *kind,
		       struct event_draft *draft)
{
	if (draft->attr.type != PERF_TYPE_HARDWARE && draft->attr.type != PERF_TYPE_HW_CACHE)
		draft->attr.type = kind->type;
	else if (!take_arms_own(arena, kind, draft))
		draft->attr.config |= (uint64_t)kind->type << PERF_PMU_TYPE_SHIFT;
}

struct draft_list core_kinds_members(struct arena *arena, const struct pmu_description *kind,
				     const struct draft_list *all)
{
	struct draft_list members = { 0 };
	bool has_own = false;

	array_for_each (draft, all)
		has_own |= draft->terms.core_kind == kind->type;
	array_for_each (draft, all) {
		struct event_draft member = *draft;

		if (!has_own || (draft->terms.core_kind && draft->terms.core_kind != kind->type))
			continue;
		if (!draft->terms.core_kind) {
			member.name = arena_format(arena, "%s/%s/", kind->name, draft->name);
			member.terms.split_from = draft->name;
		}
		member.terms.core_kind = kind->type;
		member.terms.cpus = (struct id_list){ 0 };
		pmu_list_cpus(arena, kind, &member.terms.cpus);
		array_push(&members, member);
	}
	return members;
}
