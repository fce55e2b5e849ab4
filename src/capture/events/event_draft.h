/* An event while its name is being worked out. Private to the parser behind event_list.h. */
#pragma once

#include "capture/events/event_list.h"
#include "capture/events/event_syntax.h"
#include "capture/host/pmu.h"

struct event_draft {
	struct perf_event_attr attr;
	struct event_terms terms;
	const char *name; /* spelt as it should be, without terms or modifiers */
	const char *given_name; /* by the term "name" */
	const char *modifiers; /* its own, not its group's */
	uint64_t stack_size;
};

struct draft_list {
	struct event_draft *items;
	size_t count, capacity;
};

/* Appends the events that one name stands for, with their terms applied. `kinds` are those of core.
 */
bool event_lookup(struct event_list *list, const struct event_text *text,
		  const struct pmu_list *kinds, struct draft_list *drafts, struct error *error);

bool event_modifiers_are_valid(const char *modifiers);
/* Applies the draft's own modifiers and its group's. */
bool event_modifiers_apply(struct event_draft *draft, const char *of_group, bool is_leader,
			   struct error *error);

/* `pmu` adds its own terms to the common ones, and may be NULL. */
bool event_terms_apply(struct arena *arena, struct event_draft *draft,
		       const struct pmu_description *pmu, const char *terms, struct error *error);

/* `text` is what follows "mem:". */
bool event_breakpoint_parse(struct arena *arena, const char *text, struct event_draft *draft,
			    struct error *error);

/* `text` starts with "uprobe:", "uretprobe:", "kprobe:" or "kretprobe:". */
bool event_probe_parse(struct arena *arena, const char *text, struct event_draft *draft,
		       struct error *error);
