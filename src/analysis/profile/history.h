/* A sample's branch history: a stack that starts with the branches taken just before it, newest
 * first, and goes on with its callers. All zeroes has seen no samples. */
#pragma once

#include "session/session.h"

/* Of all the times that a branch ended at one location. */
struct branch_end_totals {
	uint64_t taken, with_prediction, predicted, aborted;
	uint64_t timed, cycles;
	uint64_t loops, iterations;
	uint64_t forwards, backwards; /* of the conditional ones */
	uint32_t plain_source; /* for a loop, the location that has the rest of its totals */
	uint32_t types; /* a bit for each of the others */
};

struct history {
	ARRAY(struct branch_end_totals) totals; /* by location; may be shorter than those */
	ARRAY(uint32_t) stack;
};

/* It lasts until the next call. */
struct stack history_of_sample(struct history *history, struct session *session,
			       const struct resolved_sample *resolved);

/* Appends what is known of a location in a history, such as " (CALL predicted:90.0%)". */
void history_add_note(struct buffer *out, const struct history *history,
		      const struct locations *locations, uint32_t location);

void history_free(struct history *history);
