/* `annotate --data-type`: each type's members, with their shares of its samples. */
#pragma once

#include "analysis/memory/type_profile.h"

#include <stdio.h>

struct type_layout {
	const char *name; /* with or without "struct"; NULL for all */
	bool shows_samples, shows_period;
	double percent_limit; /* of a type, among all samples */
};

/* Returns how many types it has printed. */
size_t type_text_print(FILE *out, const struct type_profile *profile, const struct session *session,
		       const struct type_layout *layout);
