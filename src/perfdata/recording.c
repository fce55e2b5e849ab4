#include "perfdata/recording.h"

#include "base/text.h"
#include "perfdata/event_names.h"

struct event *recording_add_event(struct recording *recording, const struct perf_event_attr *attr)
{
	struct event *event = arena_allocate(&recording->arena, sizeof *event);

	*event = (struct event){
		.attr = *attr,
		.name = event_name_from_attr(&recording->arena, attr),
		.name_is_derived = true,
		.index = (uint32_t)recording->events.count,
	};

	uint32_t *latest = map_slot(&recording->latest_by_config, attr->config, attr->type);

	array_push(&recording->earlier_of_config, *latest);
	*latest = event->index;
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

const struct event *recording_event_named(const struct recording *recording, const char *name)
{
	for (size_t i = recording->events.count; i--;)
		if (text_equals(recording->events.items[i]->name, name))
			return recording->events.items[i];
	return NULL;
}

void recording_name_event(struct event *event, const char *kept_name)
{
	event->name = kept_name;
	event->name_is_derived = false;
}

void recording_name_events(struct recording *recording, uint32_t type, uint64_t config,
			   const char *name)
{
	uint32_t index = *name ? map_get(&recording->latest_by_config, config, type) : MAP_ABSENT;
	const char *kept = NULL;

	for (; index != MAP_ABSENT && recording->events.items[index]->name_is_derived;
	     index = recording->earlier_of_config.items[index]) {
		kept = kept ? kept : recording_keep_text(recording, name);
		recording_name_event(recording->events.items[index], kept);
	}
}

static size_t length_without_modifiers(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon && !colon[1 + strspn(colon + 1, "ukhpPGH")] ? (size_t)(colon - name)
								 : strlen(name);
}

bool event_names_agree(const char *a, const char *b)
{
	size_t length = length_without_modifiers(a);

	return length == length_without_modifiers(b) && strncmp(a, b, length) == 0;
}

static const char *after_kind_of_core(const char *name)
{
	return text_starts_with(name, "cpu_") || text_starts_with(name, "armv") ||
			       text_starts_with(name, "apple_")
		       ? strchr(name, '/')
		       : NULL;
}

bool event_is_same_on_other_cores(const struct event *a, const struct event *b)
{
	const char *x = after_kind_of_core(a->name), *y = after_kind_of_core(b->name);

	return x && y && event_names_agree(x, y) && !event_names_agree(a->name, b->name) &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_user == b->attr.exclude_user;
}

bool recording_has_field(const struct recording *recording, uint64_t fields)
{
	array_for_each (event, &recording->events)
		if (event_fields(*event) & fields)
			return true;
	return false;
}

const struct stored_feature *recording_stored_feature(const struct recording *recording,
						      uint64_t number)
{
	array_for_each (feature, &recording->stored_features)
		if (feature->number == number)
			return feature;
	return NULL;
}

const char *recording_keep_text(struct recording *recording, const char *text)
{
	struct arena *arena = &recording->arena;

	return text_printable(arena, arena_copy_string(arena, text));
}

struct cursor recording_feature_bytes(const struct recording *recording, enum feature feature)
{
	const struct stored_feature *stored = recording_stored_feature(recording, feature);

	return stored ? stored->bytes : (struct cursor){ 0 };
}

void recording_free(struct recording *recording)
{
	array_free(&recording->topology.sockets);
	array_free(&recording->topology.dies);
	array_free(&recording->topology.cores);
	array_free(&recording->topology.by_cpu);
	array_for_each (event, &recording->events)
		array_free(&(*event)->ids);
	array_for_each (list, &recording->symbol_lists) {
		range_index_free(&list->ranges);
		array_free(&list->names);
	}
	array_free(&recording->symbol_lists);
	array_free(&recording->kallsyms);
	array_free(&recording->open_files);
	array_free(&recording->commands);
	array_free(&recording->code_names);
	array_free(&recording->functions);
	array_free(&recording->places);
	array_free(&recording->runtimes);
	array_free(&recording->late_code_names);
	array_free(&recording->stored_features);
	array_free(&recording->guest_build_ids);
	array_free(&recording->tracing.formats);
	map_free(&recording->tracing.by_id);
	array_free(&recording->tracing.encoded);
	array_free(&recording->early_feature);
	array_free(&recording->earlier_of_config);
	map_free(&recording->latest_by_config);
	array_free(&recording->events);
	array_free(&recording->binaries);
	array_free(&recording->command_line);
	array_free(&recording->pmus);
	map_free(&recording->event_by_id);
	arena_free(&recording->arena);
}
