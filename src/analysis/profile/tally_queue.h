/* Enters samples in a tally's stacks and entries. That is mostly waiting for memory, so another
 * thread does it while the next samples are read. */
#pragma once

#include "analysis/profile/tally.h"
#include "base/relay.h"

struct queued_sample {
	struct tally_entry entry; /* without its stack */
	struct timed_sample timed; /* without its entry */
	bool is_timed, has_extras;

	/* The queue's own. */
	uint8_t recent;
	uint32_t shared_frames, new_frames;
};

/* Until relay_finish, the tally's stacks, entries and timeline are the other thread's. */
struct relay tally_queue_open(struct tally *tally, bool is_direct);

/* Stacks with the same `likeness`, such as those of one thread, are expected to begin alike. */
void tally_queue_add(struct relay *queue, struct queued_sample sample, struct stack stack,
		     uint32_t likeness, const struct extra_sums *extras);
