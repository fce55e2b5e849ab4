/* Unwinds a stack with the help of its process's runtimes, and gets their frames too. */
#pragma once

#include "machine/state/machine.h"
#include "unwind/walk/chain.h"

/* As unwind_stack, for a request with room for stack pointers. It replaces `frames`. */
struct unwind_result language_walk(struct rule_cache *cache, struct unwind_request request,
				   const struct process *process, const struct sample *sample,
				   struct chain *unwound, size_t capacity,
				   struct hosted_frames *frames);

/* For a stack whose outer part precise_reconcile may have taken from `later`. */
void language_walk_reconcile(const struct chain *joined, struct hosted_frames *frames,
			     const struct chain *later, const struct hosted_frames *of_later);

struct walk_size {
	size_t native, hosted;
};

/* How many frames of each kind to keep: so many that `most_shown` or more are shown, if there is
 * room for that many chain entries. */
struct walk_size language_walk_fit(const struct process *process, const struct chain *unwound,
				   const struct hosted_frames *frames, size_t most_shown,
				   size_t room);
