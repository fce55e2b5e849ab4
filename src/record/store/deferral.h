/* Opening each binary while its process runs takes a wake-up for every mapping. Where processes
 * come faster than a set rate, their mappings wait until a sample needs them, and most never do. */
#pragma once

#include "machine/state/machine.h"

/* Set the rate, or leave it as 0 for no limit. */
struct deferral {
	uint64_t mappings_a_second;
	uint64_t paid_until; /* on the clock of the records */
};

bool deferral_is_on(const struct deferral *deferral, uint64_t now);

/* Counts a mapping, and returns whether it has kept it for later. */
bool deferral_keeps(struct deferral *deferral, struct process *process,
		    const struct mapped_file *file, const struct record_origin *origin);

/* Gives back the process's, oldest first. */
void deferral_release(struct process *process,
		      void (*take)(void *context, struct mapped_file file,
				   const struct record_origin *origin),
		      void *context);
