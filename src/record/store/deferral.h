/* Opening each binary while its process runs takes a wake-up for every mapping. Where processes
 * come faster than a set rate, their mappings wait until a sample needs them, and most never do.
 * Where even those samples bring new binaries too fast, a few of them stand for the others. */
#pragma once

#include "machine/state/machine.h"

/* In a second. All zeroes is no limit. */
struct deferral_rates {
	uint64_t mappings, binaries;
};

/* Set the rates, and leave the rest as zeroes. */
struct deferral {
	struct deferral_rates rates;
	uint64_t mappings_paid_until, binaries_paid_until; /* on the clock of the records */
	uint64_t random;
};

bool deferral_is_on(const struct deferral *deferral, uint64_t now);

/* Counts a mapping, and returns whether it has kept it for later. */
bool deferral_keeps(struct deferral *deferral, struct process *process,
		    const struct mapped_file *file, const struct record_origin *origin);

/* Returns whether a sample of the process is to be stored, and may make it stand for several. */
bool deferral_takes_sample(struct deferral *deferral, const struct process *process,
			   struct sample *sample);

/* Gives back the process's mappings, oldest first. */
void deferral_release(struct deferral *deferral, struct process *process, uint64_t now,
		      void (*take)(void *context, struct mapped_file file,
				   const struct record_origin *origin),
		      void *context);
