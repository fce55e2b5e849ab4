#include "cli/shadowing.h"

#include "base/array.h"
#include "base/text.h"

static bool is_end(const struct option_spec *spec)
{
	return !spec->letter && !spec->name;
}

static struct option_spec what_is_left(struct option_spec spec, const struct option_spec *own)
{
	for (; !is_end(own); own++) {
		if (spec.name && own->name && text_equals(spec.name, own->name))
			return (struct option_spec){ 0 };
		if (spec.letter == own->letter)
			spec.letter = 0;
	}
	return spec;
}

void option_groups_shadow(struct option_group *groups, size_t count, struct arena *arena)
{
	for (struct option_group *group = groups + 1;
	     !is_end(groups->specs) && group < groups + count; group++) {
		ARRAY(struct option_spec) left = { 0 };

		for (const struct option_spec *spec = group->specs; !is_end(spec); spec++) {
			const struct option_spec kept = what_is_left(*spec, groups->specs);

			if (!is_end(&kept))
				array_push(&left, kept);
		}
		array_push(&left, (struct option_spec){ 0 });
		group->specs = arena_copy(arena, left.items, left.count * sizeof *left.items);
		array_free(&left);
	}
}
