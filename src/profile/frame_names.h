/* Frames by name, for the views that draw, export or compare them. */
#pragma once

#include "machine/locations.h"

enum frame_kind {
	KIND_USER,
	KIND_KERNEL,
	KIND_INLINED,
	KIND_JIT,
	KIND_OFF_CPU,
	KIND_CUT,
	KIND_COUNT
};

struct named_frame {
	const char *function; /* without a name, its binary and its start, if known, in brackets */
	const char *function_or_binary; /* never with the start, as flame graph tools expect */
	const char *binary; /* may be "" */
	enum frame_kind kind;
};

/* `arena` is for a name that has to be made up. */
struct named_frame name_frame(const struct locations *locations, struct frame_ref frame,
			      struct arena *arena);

/* Without what a compiler adds to a function's name, and may not add in the next build. */
const char *lasting_name(struct arena *arena, const char *name);
