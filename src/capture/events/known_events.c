#include "capture/events/known_events.h"

#include "base/spelling.h"
#include "capture/events/generic_events.h"
#include "capture/events/vendor_events.h"
#include "capture/host/pmu.h"
#include "capture/host/tracefs.h"
#include "perfdata/event_names.h"

struct collection {
	struct arena *arena;
	struct known_list *events;
};

static void add_generic(struct known_list *events, uint32_t type)
{
	for (const struct generic_event *known = generic_events; known->name; known++) {
		/* The longer name leads. */
		bool swaps = known->alias && strlen(known->alias) > strlen(known->name) &&
			     !strstr(known->alias, "idle");

		if (known->type == type)
			array_push(events, (struct known_event){
						   .name = swaps ? known->alias : known->name,
						   .alias = swaps ? known->name : known->alias,
						   .type = type,
						   .config = known->config });
	}
}

static void add_caches(struct arena *arena, struct known_list *events)
{
	for (struct perf_event_attr attr = { .exclude_guest = 1 }; generic_event_next_cache(&attr);)
		array_push(events, (struct known_event){ .name = event_name_from_attr(arena, &attr),
							 .type = attr.type,
							 .config = attr.config });
}

static void add_aliases(struct arena *arena, struct known_list *events)
{
	struct pmu_list pmus = { 0 };
	struct name_list names = { 0 };
	struct pmu_alias alias;

	pmu_find(arena, "*", &pmus);
	array_for_each (pmu, &pmus) {
		names.count = 0;
		pmu_list_aliases(arena, pmu, &names);
		array_for_each (name, &names)
			if (pmu_find_alias(arena, pmu, *name, &alias))
				array_push(events, (struct known_event){
							   .name = arena_format(arena, "%s/%s/",
										pmu->name, *name),
							   .alias = *name,
							   .pmu = pmu->name,
							   .terms = alias.terms });
	}
	array_free(&pmus);
	array_free(&names);
}

static void add_vendor_event(void *context, const char *pmu, const char *name,
			     const char *description)
{
	struct collection *collection = context;

	array_push(collection->events,
		   (struct known_event){ .name = arena_copy_string(collection->arena, name),
					 .pmu = pmu,
					 .description = description });
}

static bool add_tracepoints(struct arena *arena, struct known_list *events, struct error *error)
{
	const char *root = tracefs_root(error);
	struct name_list names = { 0 };

	if (root)
		tracefs_list(arena, root, "*", "*", &names);
	array_for_each (name, &names)
		array_push(events, (struct known_event){ .name = *name });
	array_free(&names);
	return root;
}

bool known_events_add(struct arena *arena, enum event_category category, struct known_list *events,
		      struct error *error)
{
	switch (category) {
	case CATEGORY_HARDWARE:
		add_generic(events, PERF_TYPE_HARDWARE);
		break;
	case CATEGORY_SOFTWARE:
		add_generic(events, PERF_TYPE_SOFTWARE);
		break;
	case CATEGORY_TOOL:
		for (size_t tool = TOOL_NONE + 1; tool < COUNT_OF(tool_event_names); tool++)
			array_push(events, (struct known_event){ .name = tool_event_names[tool] });
		break;
	case CATEGORY_CACHE:
		add_caches(arena, events);
		break;
	case CATEGORY_PMU:
		add_aliases(arena, events);
		break;
	case CATEGORY_VENDOR:
		vendor_events_for_each(add_vendor_event, &(struct collection){ arena, events });
		break;
	default:
		return add_tracepoints(arena, events, error);
	}
	return true;
}

static void offer(struct spelling *spelling, const struct known_event *event)
{
	const char *colon = strchr(event->name, ':');

	spelling_offer(spelling, event->name);
	if (event->alias)
		spelling_offer(spelling, event->alias);
	if (colon) /* a tracepoint without its system */
		spelling_offer_as(spelling, colon + 1, event->name);
}

bool known_events_refuse(const char *name, struct error *error)
{
	const char *colon = strchr(name, ':');
	struct spelling whole = { .typed = name }, tail = { .typed = colon ? colon + 1 : name };
	struct known_list events = { 0 };
	struct arena arena = { 0 };

	/* Tracepoints come last, so that a slip in a common name does not mount tracefs. */
	for (unsigned category = 0; category < CATEGORY_COUNT; category++) {
		if (category == CATEGORY_TRACEPOINT && *whole.nearest && !colon)
			break;
		events.count = 0;
		known_events_add(&arena, category, &events, error);
		array_for_each (event, &events) {
			offer(&whole, event);
			if (category == CATEGORY_TRACEPOINT) /* in another system */
				offer(&tail, event);
		}
	}
	array_free(&events);
	arena_free(&arena);

	const char *nearest = *whole.nearest ? whole.nearest : tail.nearest;
	const char *absence = vendor_events_absence();

	if (*nearest)
		return fail_here(error, "the event '%s' is unknown\n  Did you mean '%s'?", name,
				 nearest);
	return fail_here(
		error, "the event '%s' is unknown\n  `plumb list` shows this machine's events.%s%s",
		name, absence ? " " : "", absence ? absence : "");
}
