#pragma once

#include "analysis/profile/profile.h"

/* Makes a row for each place in each context of the profile's stacks, with its weights.
 * `own_frames` says where the samples of each of the tally's entries are. */
void rows_build(struct profile *profile, const struct tally *samples, const uint32_t *own_frames);
