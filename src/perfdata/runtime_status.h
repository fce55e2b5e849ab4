/* Why a runtime's frames were not read, in words for the user. */
#pragma once

#include "perfdata/recording.h"

struct runtime_trouble {
	const char *id; /* of doctor's finding */
	const char *fault; /* one line without a full stop */
	const char *remedy; /* whole sentences */
};

/* For any status but RUNTIME_READ. */
struct runtime_trouble runtime_trouble_of(const struct recorded_runtime *runtime,
					  struct arena *arena);
