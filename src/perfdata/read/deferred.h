/* User chains that the kernel wrote after their samples. One can serve several samples, so each is
 * kept from when it is read until its own turn comes in time order. All zeroes holds none. */
#pragma once

#include "perfdata/sample.h"

struct deferred_chain {
	uint64_t cookie;
	uint32_t tid;
	struct buffer entries;
	bool is_dropped;
};

struct deferred_chains {
	ARRAY(struct deferred_chain) all;
	size_t dropped, memory;
	struct map index_by_cookie;
	struct buffer joined;
};

static inline bool sample_awaits_chain(const struct sample *sample)
{
	const struct cursor *chain = &sample->chain;

	return chain->left >= 16 &&
	       load_u64(chain->at + chain->left - 16, chain->swapped) == CONTEXT_USER_DEFERRED;
}

/* Both take a RECORD_DEFERRED_CHAIN that has its event. The first fails if it is malformed. */
bool deferred_chains_add(struct deferred_chains *chains, const struct record *record);
void deferred_chains_drop(struct deferred_chains *chains, const struct record *record);

/* Gives a sample that awaits a chain its whole one, which lasts until the next call. Fails if that
 * has not been added. */
bool deferred_chains_join(struct deferred_chains *chains, struct sample *sample);

void deferred_chains_free(struct deferred_chains *chains);
