#include "session/event_aliases.h"

void event_aliases_merge_kinds_of_core(struct event_aliases *aliases,
				       const struct recording *recording)
{
	enum { MOST_COMPARED = 256 };
	struct event *const *events = recording->events.items;

	for (uint32_t i = 0; i < size_min(recording->events.count, MOST_COMPARED); i++) {
		uint32_t first = 0;

		while (first < i && !event_is_same_on_other_cores(events[first], events[i]))
			first++;
		array_push(&aliases->by_event, (struct event_alias){ first, events[i]->name });
		if (first == i)
			continue;

		const char *name = strchr(events[i]->name, '/') + 1, *end = strchrnul(name, '/');

		aliases->by_event.items[first].name =
			arena_format(&aliases->names, "%.*s%s%s", (int)(end - name), name,
				     *end && end[1] ? ":" : "", *end ? end + 1 : "");
	}
}

void event_aliases_merge_all(struct event_aliases *aliases, const struct recording *recording,
			     struct event_alias alias)
{
	array_for_each (event, &recording->events)
		array_push(&aliases->by_event,
			   (struct event_alias){ alias.event, (*event)->index == alias.event
								      ? alias.name
								      : (*event)->name });
}

static enum verdict take_resolved(void *context, struct resolved_sample *resolved,
				  struct error *error)
{
	const struct event_aliases *aliases = context;

	(void)error;
	if (resolved->event < aliases->by_event.count)
		resolved->event = aliases->by_event.items[resolved->event].event;
	return VERDICT_KEEP;
}

struct stage event_aliases_stage(struct event_aliases *aliases)
{
	return (struct stage){ aliases, .take_resolved = take_resolved };
}

void event_aliases_free(struct event_aliases *aliases)
{
	array_free(&aliases->by_event);
	arena_free(&aliases->names);
}
