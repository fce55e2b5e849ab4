/* Frames by name, for the views that draw, export or compare them. */
#pragma once

#include "machine/locations/locations.h"

#define INLINED_MARK " (inlined)"

enum frame_category {
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_INLINED,
	CATEGORY_JIT,
	CATEGORY_OFF_CPU,
	CATEGORY_CUT,
	CATEGORY_PYTHON, /* these three are in the order of enum language */
	CATEGORY_JAVA,
	CATEGORY_JAVASCRIPT,
	CATEGORY_COUNT
};

struct named_frame {
	const char *function; /* without a name, its binary and its start, if known, in brackets */
	const char *function_or_binary; /* never with the start, as flame graph tools expect */
	const char *binary; /* may be "" */
	enum frame_category kind;
};

/* For a frame without a name: where its function starts, if the unwind tables say. */
static inline uint64_t unnamed_function_address(const struct location *location,
						const struct frame *frame)
{
	return frame->has_bounds ? location->offset - frame->symbol_offset
				 : location_shown_offset(location);
}

/* `arena` is for a name that has to be put together. */
struct named_frame name_frame(const struct locations *locations, struct frame_ref frame,
			      struct arena *arena);

/* Without what a compiler or a linker adds to a function's name, and may not add in the next
 * build. NULL if it has none. */
const char *lasting_name(const struct location *location, const struct frame *frame,
			 struct arena *arena);

/* As map_slot. Frames that share a slot have the same names and kind. */
uint32_t *map_slot_of_function(struct map *map, const struct locations *locations,
			       struct frame_ref ref);
