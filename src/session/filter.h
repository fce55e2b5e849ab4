/* Which samples and frames the user asked for. All zeroes lets everything through. */
#pragma once

#include "base/interner.h"
#include "machine/locations/locations.h"

struct number_range {
	uint64_t first, last;
};

struct number_set {
	ARRAY(struct number_range) ranges;
};

/* An empty set takes all. */
bool number_set_takes(const struct number_set *set, uint64_t number);

/* Samples in such code are dropped, and so are such frames' rows. */
struct hidden_code {
	bool unresolved, kernel, user;
};

struct filter {
	struct interner comms, dsos, symbols;
	const char *part_of_symbol; /* or NULL */
	struct number_set addresses; /* that were given among the symbols */
	struct number_set pids, tids, cpus, times, parallelisms;
	struct hidden_code hidden;
};

bool filter_hides(const struct filter *filter, struct locations *locations, uint32_t location);

/* Whether that address, or the start of its function, is among `addresses`. */
bool filter_has_address(const struct filter *filter, struct locations *locations, uint32_t location,
			uint64_t address);

/* Leaves of a wait only what lies in the chosen times, if anything does. */
void filter_clip_wait(const struct filter *filter, struct sample *wait);

/* Time and CPU. What fails these is not part of any total. */
bool filter_takes_sample(const struct filter *filter, const struct sample *sample);
/* What fails the rest is hidden, but counts towards 100%. */
bool filter_takes_thread(const struct filter *filter, const struct thread *thread);
bool filter_takes_frame(const struct filter *filter, struct locations *locations,
			struct frame_ref frame);
/* The innermost frame of a location that it takes. Fails if there is none. */
bool filter_first_frame(const struct filter *filter, struct locations *locations, uint32_t location,
			struct frame_ref *frame);

void filter_free(struct filter *filter);
