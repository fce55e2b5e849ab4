/* The chains of frame pointers that the kernel walks. They silently lack the caller of a function
 * that keeps none, and on PowerPC often have an entry that is no frame. */
#pragma once

#include "unwind/walk/unwind.h"

/* Leaf first. */
struct chain {
	uint64_t *addresses;
	size_t count;
	enum stop_reason stop;
};

struct chained_code {
	struct rule_cache *cache;
	const struct arch *arch;
	const struct address_space *space;
	bool doubts_unlisted; /* code, unless its instructions show a frame pointer */
};

/* Leaves only plain return addresses after entry `first`, which is an interrupted instruction.
 * `link` is what the link register held when its function was entered, or 0 if that is not known.
 * That may add one entry. */
void chain_fix_up(const struct chained_code *code, struct chain *chain, size_t first,
		  uint64_t link);

/* `unwound` has the lookup addresses of the innermost frames, from a short copy. This goes on with
 * the chain from there, for as long as it cannot lack a frame, up to `limit` frames in all. */
void chain_continue(const struct chained_code *code, const struct chain *chain, size_t limit,
		    struct chain *unwound);
