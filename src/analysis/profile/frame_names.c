#include "analysis/profile/frame_names.h"

#include <inttypes.h>
#include <string.h>

static enum frame_category category_of(const struct locations *locations,
				       const struct location *location, const struct frame *frame)
{
	static const enum frame_category by_kind[] = { [FRAME_NATIVE] = CATEGORY_USER,
						       [FRAME_GENERATED] = CATEGORY_JIT,
						       [FRAME_WAIT] = CATEGORY_OFF_CPU,
						       [FRAME_CUT] = CATEGORY_CUT };

	if (location->kind == FRAME_LANGUAGE) {
		const struct language_function *function =
			locations_language_function(locations, location);

		return function->is_stand_in
			       ? CATEGORY_JIT
			       : (enum frame_category)(CATEGORY_PYTHON + function->language);
	}
	if (location->kind == FRAME_NATIVE && (location->in_kernel || frame->inlined))
		return location->in_kernel ? CATEGORY_KERNEL : CATEGORY_INLINED;
	return by_kind[location->kind];
}

struct named_frame name_frame(const struct locations *locations, struct frame_ref frame,
			      struct arena *arena)
{
	const struct location *location = &locations->all.items[frame.location];
	const struct frame *names = &location->names.frames[frame.depth];
	struct named_frame named = { names->function, names->function,
				     location->binary ? location->binary->short_name : "",
				     category_of(locations, location, names) };

	if (named.function)
		return named;
	named.function_or_binary = !*named.binary ? "[unknown]"
				   : *named.binary == '['
					   ? named.binary
					   : arena_format(arena, "[%s]", named.binary);
	named.function = names->has_bounds ? arena_format(arena, "[%s+%#" PRIx64 "]", named.binary,
							  unnamed_function_address(location, names))
					   : named.function_or_binary;
	return named;
}

const char *lasting_name(struct arena *arena, const char *name)
{
	static const char *const additions[] = { ".constprop.", ".isra.",   ".part.",
						 ".lto_priv.",	".llvm.",   ".cold",
						 ".localalias", " [clone ", INLINED_MARK };
	const char *end = name + strlen(name);

	for (size_t i = 0; i < COUNT_OF(additions); i++) {
		const char *at = strstr(name, additions[i]);

		if (at && at > name && at < end)
			end = at;
	}
	if (!*end)
		return name;

	/* What tells it from its namesakes stays. */
	const char *rest = strstr(end, " (");
	size_t kept =
		rest ? strlen(rest) -
				(text_ends_with(rest, INLINED_MARK) ? strlen(INLINED_MARK) : 0)
		     : 0;

	return arena_format(arena, "%.*s%.*s", (int)(end - name), name, (int)kept,
			    rest ? rest : "");
}
