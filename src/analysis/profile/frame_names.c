#include "analysis/profile/frame_names.h"

#include "base/text.h"
#include "binary/image/image.h"

#include <ctype.h>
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

/* Whether that is all that is left of a name, but for what tells it from its namesakes. */
static bool is_addition(const char *text)
{
	static const char *const words[] = { ".constprop", ".isra", ".part",	  ".lto_priv",
					     ".llvm",	   ".cold", ".localalias" };

	if (text_starts_with(text, " [clone "))
		return true;
	if (*text == '@')
		return text[1] == '@' || isupper((unsigned char)text[1]);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (text_starts_with(text, words[i]) && strchr(". ", text[strlen(words[i])]))
			return true;
	return false;
}

const char *lasting_name(const struct location *location, const struct frame *frame,
			 struct arena *arena)
{
	const char *name = frame->function, *end = name;

	/* In other languages, a dot is part of a name. */
	if (!name || !*name || location->kind != FRAME_NATIVE || !location->binary ||
	    image_go_table(location->binary))
		return name;
	while ((end = strpbrk(end + 1, ".@ ")) && !is_addition(end))
		continue;
	if (!end)
		return name;

	const char *rest = strstr(end, " (");

	return arena_format(arena, "%.*s%s", (int)(end - name), name, rest ? rest : "");
}

uint32_t *map_slot_of_function(struct map *map, const struct locations *locations,
			       struct frame_ref ref)
{
	const struct location *location = &locations->all.items[ref.location];
	const struct frame *frame = &location->names.frames[ref.depth];
	uint32_t key = location->binary ? location->binary->id + 1 : 0;
	const bool flags[] = { frame->function, frame->inlined, frame->has_bounds,
			       location->in_kernel };

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		key = key << 1 | flags[i];
	return map_slot(map,
			frame->function ? (uintptr_t)frame->function
					: unnamed_function_address(location, frame),
			key);
}
