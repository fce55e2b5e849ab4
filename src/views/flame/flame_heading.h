/* What a flame graph says that it is of. All its text is safe to print. */
#pragma once

#include "analysis/flame/flame.h"
#include "session/filter_syntax.h"

struct flame_heading {
	const char *title;
	const char *name, *base; /* of the recordings; the second may be NULL */
	const char *filters; /* as flags; may be "" */
	bool has_stacks;
};

/* The command that was recorded, or else the processes. NULL if the recording does not say how it
 * was made. */
const char *flame_title(const struct flame *flame, const struct recording *recording,
			struct arena *arena);

const char *flame_filters(const struct filter_options *options, struct arena *arena);
