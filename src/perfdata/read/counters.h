/* Samples that carry counter values, as when a group's leader samples for all its members. Each
 * stands for one sample of every counter that has moved. All zeroes has seen no values. */
#pragma once

#include "perfdata/sample.h"

struct counters {
	ARRAY(uint64_t) latest_values;
	struct map index_by_id;
};

/* Without ids, nothing says whose the values are. */
static inline bool sample_has_counters(const struct sample *sample)
{
	return sample->counters.rest.left && sample->counters.id_offset;
}

/* Takes values off `carrier` until one has moved, and makes `sample` the sample of that event,
 * with the difference as its period. Fails when none are left. */
bool counters_next_sample(struct counters *counters, const struct recording *recording,
			  struct sample *carrier, struct sample *sample);

void counters_free(struct counters *counters);
