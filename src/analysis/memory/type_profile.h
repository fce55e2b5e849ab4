/* Samples added up by the type that they access, and the offset in it. */
#pragma once

#include "binary/types/data_access.h"
#include "session/session.h"

struct type_hit {
	uint64_t offset, period, samples;
};

struct profiled_type {
	uint32_t event;
	struct data_access example; /* without a type for those that are not known */
	uint64_t period, samples;
	ARRAY(struct type_hit) hits;
};

/* All zeroes is an empty one. */
struct type_profile {
	ARRAY(struct profiled_type) types; /* by event, and heaviest first */
	ARRAY(uint64_t) period_by_event;
};

/* The session must outlast it. */
bool type_profile_read(struct type_profile *profile, struct session *session, struct error *error);

void type_profile_free(struct type_profile *profile);
