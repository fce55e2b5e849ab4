#include "analysis/profile/stack_matcher.h"

const char *stack_matcher_find(struct stack_matcher *matcher, const regex_t *pattern,
			       struct locations *locations, uint32_t location)
{
	struct frame_list names = locations_names(locations, location);

	array_grow_zeroed(&matcher->by_location, location + (size_t)1);

	uint16_t *known = &matcher->by_location.items[location];

	for (size_t depth = 0; !*known && depth < names.count; depth++)
		if (names.frames[depth].function &&
		    regexec(pattern, names.frames[depth].function, 0, NULL, 0) == 0)
			*known = (uint16_t)(depth + 2);
	*known = *known ? *known : 1;
	return *known > 1 ? names.frames[*known - 2].function : NULL;
}
