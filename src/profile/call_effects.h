/* What system calls do to a process's descriptors. */
#pragma once

#include "profile/descriptors.h"
#include "profile/traced_call.h"

/* A descriptor is gone from the entry, since another thread may get its number before the exit. */
void call_effects_at_entry(struct descriptors *descriptors, const struct traced_call *traced);
void call_effects_at_exit(struct descriptors *descriptors, const struct traced_call *traced);
