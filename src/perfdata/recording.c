#include "perfdata/recording.h"

#include "base/text.h"
#include "perfdata/event_names.h"

struct event *recording_add_event(struct recording *recording, const struct perf_event_attr *attr)
{
	struct event *event = arena_allocate(&recording->arena, sizeof *event);

	*event = (struct event){
		.attr = *attr,
		.name = event_name_from_attr(&recording->arena, attr),
		.index = (uint32_t)recording->events.count,
	};
	array_push(&recording->events, event);
	return event;
}

void recording_add_event_id(struct recording *recording, struct event *event, uint64_t id)
{
	uint32_t *index = map_slot(&recording->event_by_id, id, 0);

	if (*index == MAP_ABSENT) {
		*index = event->index;
		array_push(&event->ids, id);
	}
}

struct event *recording_find_event(const struct recording *recording, uint64_t id)
{
	uint32_t index = map_get(&recording->event_by_id, id, 0);

	return index == MAP_ABSENT ? NULL : recording->events.items[index];
}

bool recording_has_field(const struct recording *recording, uint64_t fields)
{
	array_for_each (event, &recording->events)
		if ((*event)->attr.sample_type & fields)
			return true;
	return false;
}

const char *recording_keep_text(struct recording *recording, const char *text)
{
	struct arena *arena = &recording->arena;

	return text_printable(arena, arena_copy_text(arena, text, strlen(text)));
}

void recording_free(struct recording *recording)
{
	array_for_each (event, &recording->events)
		array_free(&(*event)->ids);
	array_free(&recording->events);
	array_free(&recording->binaries);
	array_free(&recording->command_line);
	array_free(&recording->pmus);
	map_free(&recording->event_by_id);
	arena_free(&recording->arena);
}
