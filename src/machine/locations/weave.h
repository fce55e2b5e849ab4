/* Puts a language's frames among the native ones.
 *
 * Unless the locations show the interpreter, its own frames are left out: the hosts, and the
 * functions that only pass a call on. The leaf stays, unless it is running a language's frame. */
#pragma once

#include "machine/locations/locations.h"

/* Stores at most `limit` locations for the user part of a stack, and returns how many. If that cuts
 * it, `stop` gets the reason. */
size_t weave_user_part(struct locations *locations, const struct walked_stack *walked,
		       const struct process *process, uint32_t *ids, size_t limit,
		       enum stop_reason *stop);
