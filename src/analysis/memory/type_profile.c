#include "analysis/memory/type_profile.h"

#include "analysis/memory/sample_data.h"

static int compare_types(const void *left, const void *right)
{
	const struct profiled_type *a = left, *b = right;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	return a->period != b->period ? COMPARE(b->period, a->period)
				      : strcmp(data_access_type_name(a->example),
					       data_access_type_name(b->example));
}

bool type_profile_read(struct type_profile *profile, struct session *session, struct error *error)
{
	struct map by_type = { 0 }, hit_by_offset = { 0 };
	struct resolved_sample resolved;
	enum read_result result;

	while ((result = session_next(session, &resolved, error)) == READ_ONE) {
		const struct data_access access = sample_data_access(session->machine, &resolved);
		const uint64_t period = resolved.sample.period;
		const uint32_t index = map_number(
			&by_type, access.type ? (uintptr_t)access.type : access.is_of_stack,
			resolved.event, profile->types.count);

		if (index == profile->types.count)
			array_push(&profile->types,
				   (struct profiled_type){ resolved.event, .example = access });

		struct profiled_type *type = &profile->types.items[index];
		const uint32_t hit =
			map_number(&hit_by_offset, access.offset, index, type->hits.count);

		if (hit == type->hits.count)
			array_push(&type->hits, (struct type_hit){ .offset = access.offset });
		type->hits.items[hit].period += period;
		type->hits.items[hit].samples++;
		type->period += period;
		type->samples++;
		array_grow_zeroed(&profile->period_by_event, resolved.event + (size_t)1);
		profile->period_by_event.items[resolved.event] += period;
	}
	array_sort(&profile->types, compare_types);
	map_free(&by_type);
	map_free(&hit_by_offset);
	return result == READ_END;
}

void type_profile_free(struct type_profile *profile)
{
	array_for_each (type, &profile->types)
		array_free(&type->hits);
	array_free(&profile->types);
	array_free(&profile->period_by_event);
}
