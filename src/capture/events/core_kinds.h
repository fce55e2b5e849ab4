/* A hybrid CPU has a PMU for each kind of core, and an event counts on only one of them. So a name
 * that says no kind becomes an event for each, as in perf. Private to the parser of event_list.h.
 */
#pragma once

#include "capture/events/event_draft.h"
#include "capture/host/pmu.h"

/* Empty unless there are several. The caller frees it. */
struct pmu_list core_kinds_list(struct arena *arena);

/* Makes a generic or raw event that kind's own. */
void core_kinds_narrow(struct arena *arena, const struct pmu_description *kind,
		       struct event_draft *draft);

/* A group can be of only one kind. This gives those of `all` that belong in that kind's, and a copy
 * of each event that has no kind. It is empty if that kind has none. The caller frees it. */
struct draft_list core_kinds_members(struct arena *arena, const struct pmu_description *kind,
				     const struct draft_list *all);
